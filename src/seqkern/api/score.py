"""A trained model's scores on labelled data."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqkern.api.predict import check_suited
from seqkern.core.messages import count_of, for_caller, say_notes
from seqkern.corpus.groups import checked_columns
from seqkern.corpus.in_memory import describe
from seqkern.corpus.options import honouring
from seqkern.corpus.unions import rows_to_test
from seqkern.io.inputs import is_path
from seqkern.models.descriptions import overlap_notes
from seqkern.models.model_files import trained_model
from seqkern.report.results import score_of
from seqkern.tasks.choice import task_for
from seqkern.tasks.task import Data, Options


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
    name, model = Path(model).name if is_path(model) else "model", trained_model(model)
    task = task_for(
        Options(events=events, per=per, positive=positive, reject=reject, tolerance=tolerance), model
    )
    with honouring(reading):
        describe(corpus := task.read_for(model, Data(X, y, groups, sample_rate, reading)))
    check_suited(model, corpus)
    by, notes = checked_columns(corpus, by, per), []
    if (tested := rows_to_test(corpus)) is not None and not all_rows:
        corpus = corpus.subset(tested)
        size = count_of(len(corpus), task.row)
        notes.append(f"Only the test split, of {size}, is scored. --all-rows scores the others too.")
    corpus, own_notes = task.for_scoring(model, corpus)
    notes += own_notes + overlap_notes(model.training_hashes_, corpus)
    say_notes(notes, logging.INFO)
    answers = task.model_answers(model, corpus)
    say_notes(answers.notes)
    return score_of(task, corpus, name, model, answers, by, list(map(for_caller, notes + answers.notes)))
