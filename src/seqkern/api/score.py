"""A trained model's scores on labelled data."""

import html
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.api.batches import as_model, assessments, check_suited
from seqkern.core.messages import count_of, say_notes
from seqkern.core.records import Array, records_of
from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.corpus.groups import adapting_notes, check_one_label
from seqkern.corpus.in_memory import as_corpus
from seqkern.corpus.trained import reading_for
from seqkern.corpus.unions import rows_to_test, without_unknown_labels
from seqkern.detection.event_model import EventModel
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.inputs import is_path
from seqkern.io.tables.columns import is_dataframe
from seqkern.metrics.advice import checked_columns, only_with_events
from seqkern.metrics.answers import number_table, pool_names
from seqkern.metrics.breakdown import break_down
from seqkern.metrics.ranking import by_target
from seqkern.metrics.results import score_row
from seqkern.metrics.two_classes import positive_class, two_class_row
from seqkern.models.descriptions import overlap_notes
from seqkern.models.model import Assessment, say_unfamiliar
from seqkern.models.model_files import load_model
from seqkern.models.pools import Pools


@dataclass(repr=False)
class Score:
    """What `score` found.

    Parameters
    ----------
    summary : DataFrame
        Accuracy and UAR in per cent, with 95% intervals: one row in all, and one for each value of `by`.
        For numbers, it has CCC, MAE and RMSE for each target. With `reject`, it has the per cent `answered`, and
        that among sequences whose labels the model doesn't know.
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

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)
        return self.summary.to_html(index=False, na_rep="") + notes

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), *(f"Note: {note}" for note in self.notes)])


def score(
    model: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    by: str | Sequence[str] = (),
    per: str | None = None,
    positive: str | None = None,
    reject: float | None = None,
    events: bool = False,
    tolerance: float | None = None,
    all_rows: bool = False,
    sample_rate: int | None = None,
    **reading: Any,
) -> Any:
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
    per : str, optional
        A column, usually "speaker". The sequences that share a value get one decision, and count once.
    positive : str, optional
        Of two classes, the one whose recall is the sensitivity. With this or `per`, AUC is given too.
    reject : float, optional
        Score only what `predict` answers under this share. Labels that the model doesn't know should be refused.
    events : bool, default=False
        `X` is long recordings with timed labels: a folder with label files, or a manifest with segments.
        That goes without saying for a model of events.
    tolerance : float, optional
        With `events`, how many seconds an onset may lie off. By default it is a quarter of the median event.
    all_rows : bool, default=False
        Score every row. Otherwise, data that has a test split is scored on that alone.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    **reading
        How to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    Score or EventEvaluation

    Examples
    --------
    >>> model = seqkern.train(X[:18], y[:18], speakers[:18], method="vq")
    >>> seqkern.score(model, X[18:], y[18:], speakers[18:]).summary[["n", "accuracy"]]
       n  accuracy
    0  6     100.0
    """
    name = Path(model).name if isinstance(model, str | Path) else "model"
    model = load_model(model) if is_path(model) else model
    if events or isinstance(model, EventModel):
        from seqkern.api.detect import check_can_detect
        from seqkern.api.events import read_annotated, refuse_with_events, score_events

        refuse_with_events(y=y, per=per, positive=positive)
        check_can_detect(model, reject=reject)
        data = read_annotated(X, None if model.sample_rate_ else model.rate_, reading_for(model) | reading)
        return score_events(model, data, tolerance, by, reject, all_rows)
    only_with_events(tolerance)
    model = as_model(model, name)
    targets = getattr(model, "targets_", [])
    if is_path(X) or is_dataframe(X):
        reading = reading_for(model) | ({"keep_silent": True} if reject else {}) | reading
    elif not isinstance(X, Corpus):
        pairs = zip(model.records(X, sample_rate), records_of(X), strict=True)
        X, sample_rate = [replace(record, speaker=given.speaker) for record, given in pairs], None
    corpus, notes = as_corpus(X, y, groups, sample_rate=sample_rate, targets=targets, **reading), []
    check_suited(model, corpus)
    by = checked_columns(corpus, by, per)
    if (tested := rows_to_test(corpus)) is not None and not all_rows:
        corpus = corpus.subset(tested)
        notes.append(
            f"Only the test split, of {count_of(len(corpus), 'row')}, is scored. --all-rows scores the others too."
        )
    classes: Array = np.arange(len(targets)) if targets else model.classes_.astype(str)
    if not targets and not reject:
        kept, left_out = without_unknown_labels(corpus.table, classes.tolist())
        corpus, notes = corpus.subset(kept.to_numpy()), notes + left_out
    if per:
        check_one_label(corpus, per)
    positive = positive or getattr(model, "positive", None)
    if positive or (per and not targets):
        known = (
            corpus.labels if targets else np.append(corpus.labels[np.isin(corpus.labels, classes)], classes)
        )
        positive = positive_class(known, positive)
    notes += adapting_notes(corpus, model.adapt) + overlap_notes(model.training_hashes_, corpus.table)
    say_notes(notes, logging.INFO)

    names = pool_names(corpus, per)
    predictions, chances = _predictions(model, corpus, names, classes, reject, positive)
    summary = pd.DataFrame(
        {"model": name} | target | ({"by": "", "value": "all"} if by else {}) | _scores(part, classes, reject)
        for target, part in by_target(predictions)
    )
    judged = _judged(predictions, classes, reject)
    if by:
        parts = break_down(predictions[judged].assign(method=name), corpus.table.assign(name=names), by)
        summary = pd.concat([summary, parts.rename(columns={"method": "model"})], ignore_index=True)
    summary["corpus"] = corpus_title(corpus.title, corpus.synthetic)
    further = _answered(predictions, classes) if reject else {}
    if positive:
        further |= {"positive": positive, **two_class_row(predictions[judged], chances[judged], positive)}
    return Score(summary.join(pd.DataFrame([further])), predictions, notes)


def _predictions(
    model: Any, corpus: Corpus, names: Array, classes: Array, reject: float | None, positive: str | None
) -> tuple[pd.DataFrame, Array]:
    """A line for each sequence or pool, with nothing `predicted` where it is rejected; and `positive`'s chances."""
    pools = Pools.of(names)
    made = Assessment.joined([part for _, part in assessments(model, corpus)]).pooled(pools, reject)
    say_unfamiliar(made.unfamiliar.sum(), len(made.trust), "no answer" if reject else model.unfamiliar_gets)
    (answers, details), rejected = model.decide(made), made.rejected(reject)
    if corpus.targets:
        tested = ScoreTable(pools.firsts, pools.sizes, classes, np.where(rejected[:, None], np.nan, answers))
        table = number_table(
            corpus, names, tested, pools.mean(corpus.labels), np.where(rejected[:, None], np.nan, details)
        )
        return table.drop(columns="fold").reset_index(drop=True), np.empty(0)
    table = corpus.table.assign(name=names).iloc[pools.firsts][["name", "speaker", "label"]]
    predicted = np.where(rejected | pd.isna(answers), None, answers.astype(str))  # type: ignore[call-overload]
    return table.assign(predicted=predicted), details[:, classes == positive].sum(axis=1)


def _known(predictions: pd.DataFrame, classes: Array) -> Array:
    return ("target" in predictions) | predictions["label"].isin(classes).to_numpy()


def _judged(predictions: pd.DataFrame, classes: Array, reject: float | None) -> Array:
    """Unless the caller asked to leave strange rows out, one with no answer counts as wrong for either class."""
    return _known(predictions, classes) & (predictions["predicted"].notna().to_numpy() | (not reject))


def _scores(predictions: pd.DataFrame, classes: Array, reject: float | None) -> dict[str, float]:
    judged = _judged(predictions, classes, reject)
    return score_row(predictions[judged]) if judged.any() else {"n": 0}


def _answered(predictions: pd.DataFrame, classes: Array) -> dict[str, Any]:
    answered, known = 100.0 * predictions["predicted"].notna(), _known(predictions, classes)
    return {
        "answered": round(answered[known].mean(), 2),
        "unknown_answered": round(answered[~known].mean(), 2),
    }
