"""A trained model's scores on labelled data."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.api.predicting import as_model, batches, check_suited
from seqkern.core.messages import say_notes
from seqkern.core.records import records_of
from seqkern.data.adapting import adapting_notes
from seqkern.data.combining import rows_to_test, without_unknown_labels
from seqkern.data.corpus import Corpus
from seqkern.data.memory import as_corpus
from seqkern.data.trained import reading_for
from seqkern.engine.model import Model
from seqkern.evaluation.advice import checked_columns
from seqkern.evaluation.overlap import overlap_notes
from seqkern.evaluation.ranking import break_down
from seqkern.evaluation.results import corpus_title, prediction_table, score_row
from seqkern.evaluation.score_table import ScoreTable
from seqkern.io.inputs import is_path
from seqkern.io.named_frames import is_dataframe


@dataclass(repr=False)
class Score:
    """What `score` found.

    Parameters
    ----------
    summary : DataFrame
        Accuracy and UAR in per cent, with 95% intervals: one row in all, and one for each value of `by`.
    predictions : DataFrame
        One row a sequence, with its `label` and what was `predicted`.
    notes : list of str
        What the figures can't show, such as speakers or recordings that the model was trained on.

    Examples
    --------
    >>> result = seqkern.score(seqkern.train(X, y, method="vq"), X, y)
    >>> result.notes[0]
    '24 of 24 sequences are duplicates of training data, which flatters the score.'
    """

    summary: pd.DataFrame
    predictions: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), *(f"Note: {note}" for note in self.notes)])


def score(
    model: Model | str | Path,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    by: str | Sequence[str] = (),
    all_rows: bool = False,
    sample_rate: int | None = None,
    **reading: Any,
) -> Score:
    """Measure a trained model on labelled data, and say whether it has seen that data before.

    Parameters
    ----------
    model : Model, str or path
        What `train` gave, or the file that it wrote.
    X : str, path, Corpus or list of sequences
        A folder, a manifest or a known corpus's name, as the commands take; or sequences, as for `make_corpus`.
    y : array of shape (n_sequences,), optional
        The labels of sequences. A folder, manifest or corpus brings its own.
    groups : array of shape (n_sequences,), optional
        Their speakers. None, NaN and "" mean that one is unknown.
    by : str or list of str, optional
        Columns of the corpus, such as "speaker", for each of whose values the scores are given as well.
    all_rows : bool, default=False
        Score every row. Otherwise, data that has a test split is scored on that alone.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    **reading
        How to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    Score

    Examples
    --------
    >>> model = seqkern.train(X[:18], y[:18], speakers[:18], method="vq")
    >>> seqkern.score(model, X[18:], y[18:], speakers[18:]).summary[["n", "accuracy"]]
       n  accuracy
    0  6     100.0
    """
    name, model = Path(model).name if isinstance(model, str | Path) else "model", as_model(model)
    if is_path(X) or is_dataframe(X):
        reading = reading_for(model) | reading
    elif not isinstance(X, Corpus):
        pairs = zip(model.records(X, sample_rate), records_of(X), strict=True)
        X, sample_rate = [replace(record, speaker=given.speaker) for record, given in pairs], None
    corpus, notes = as_corpus(X, y, groups, sample_rate=sample_rate, **reading), []
    check_suited(model, corpus)
    by = checked_columns(corpus.table, by)
    if (tested := rows_to_test(corpus)) is not None and not all_rows:
        corpus = corpus.subset(tested)
        notes.append(
            f"Only the {len(corpus):,} rows of the test split are scored. --all-rows scores the others too."
        )
    classes = model.classes_.astype(str)
    kept, left_out = without_unknown_labels(corpus.table, classes.tolist())
    corpus = corpus.subset(kept.to_numpy())
    notes += (
        left_out + adapting_notes(corpus, model.adapt) + overlap_notes(model.training_hashes_, corpus.table)
    )
    say_notes(notes, logging.INFO)

    probabilities = np.vstack([part for _, part in batches(model, corpus)])
    held_out = ScoreTable(np.arange(len(corpus)), np.ones(len(corpus), int), classes, probabilities)
    predictions = prediction_table(corpus.table, held_out).drop(columns=["fold", "margin"])
    summary = pd.DataFrame(
        [{"model": name} | ({"by": "", "value": "all"} if by else {}) | score_row(predictions)]
    )
    if by:
        parts = break_down(predictions.assign(method=name), corpus.table, by).rename(
            columns={"method": "model"}
        )
        summary = pd.concat([summary, parts], ignore_index=True)
    return Score(summary.assign(corpus=corpus_title(corpus.title, corpus.synthetic)), predictions, notes)
