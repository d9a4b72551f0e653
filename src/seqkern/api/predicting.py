"""A model's labels and probabilities for new data, in batches."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import say_notes
from seqkern.core.records import Array, take
from seqkern.core.tasks import Classification
from seqkern.data.adapting import adapting_notes, cohort_rows
from seqkern.data.corpus import Corpus
from seqkern.data.loading import load_corpus, load_each
from seqkern.data.memory import announce, corpus_of_records
from seqkern.data.options import DataOptions, data_options
from seqkern.data.trained import reading_for
from seqkern.engine.model import Model, load_model
from seqkern.io.inputs import check_same_kind, is_path
from seqkern.io.named_frames import is_dataframe
from seqkern.io.rows import SEQUENCE_ID

# A batch ends at whichever comes first, so that memory doesn't grow with the number of files.
_BATCH_SEQUENCES = 500
_BATCH_FRAMES = 200_000
_FRAMES_A_SECOND = 100


def predict(
    model: Model | str | Path, X: Any, *, groups: Any = None, sample_rate: int | None = None, **reading: Any
) -> pd.DataFrame:
    """Label new data, with a probability for each class.

    Parameters
    ----------
    model : Model, str or path
        What `train` gave, or the file that it wrote.
    X : str, path, Corpus or list
        Files, folders or manifests, with or without labels; a long table; or sequences, as for `Model.predict`.
    groups : array of shape (n_sequences,), optional
        For a model that adapts, each sequence's speaker. A manifest or `Utterance` records bring their own.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    **reading
        How to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    DataFrame
        One row a sequence: its `path` and `label`, then `start` and `end` for segments or `item` for a file of
        many, with a long table's `sequence_id`, then one column of probabilities for each class.

    Examples
    --------
    >>> model = seqkern.train(X, y, speakers, method="vq")
    >>> seqkern.predict(model, X[:2])[["label", "down", "up"]].round(1)
      label  down   up
    0    up   0.0  1.0
    1  down   1.0  0.0
    """
    batches = prediction_batches(model, X, sample_rate, groups, **reading)
    return pd.concat([prediction_sheet(*batch) for batch in batches], ignore_index=True)


def prediction_batches(
    model: Model | str | Path, X: Any, sample_rate: int | None = None, groups: Any = None, **reading: Any
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """What `predict` gives, a part at a time: the sequences with their labels, and their probabilities."""
    model, data = as_model(model), [X] if is_path(X) else X
    options = data_options(DataOptions(labelled=False), reading_for(model) | reading)
    is_whole = isinstance(data, Corpus) or is_dataframe(data)
    arguments = list(data) if not is_whole and len(data) and all(map(is_path, data)) else []
    if arguments:
        corpora = load_each(arguments, options)
    elif is_whole:
        corpora = [X if isinstance(X, Corpus) else load_corpus(X, options)]
    else:
        records = model.records(X, sample_rate, groups)
        corpora = [
            corpus_of_records(records, {model.adapt: [r.cohort for r in records]} if model.adapt else {})
        ]
    for corpus in corpora:
        announce(corpus)
        check_suited(model, corpus)
        say_notes(adapting_notes(corpus, model.adapt))
    places = [name for name in ("start", "end", "item") if any(c.table[name].notna().any() for c in corpora)]
    if {"start", "end"} & set(places):
        places = ["start", "end", *(["item"] if "item" in places else [])]
    places += [SEQUENCE_ID] * any(SEQUENCE_ID in c.table and c.table["item"].notna().any() for c in corpora)
    typed = {Path(argument).resolve(): Path(argument) for argument in arguments if Path(argument).exists()}
    for corpus in corpora:
        for table, probabilities in batches(model, corpus):
            rows = table.reindex(columns=places).astype({"item": "Int64"} if "item" in places else {})
            rows.insert(0, "path", [path and _as_typed(Path(path), typed) for path in table["path"]])
            rows.insert(1, "label", Classification().decode(probabilities, model.classes_))
            yield rows, pd.DataFrame(probabilities.round(8), rows.index, model.classes_.astype(str).tolist())


def prediction_sheet(rows: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """A batch as one table, in which a class named like another column can be told from it."""
    return rows.join(shares.rename(columns={name: f"{name} (probability)" for name in rows}))


def as_model(model: Any) -> Model:
    found = load_model(model) if is_path(model) else model
    if isinstance(found, Model) and not hasattr(found, "pipeline_"):
        raise SeqkernError(f"{model if is_path(model) else 'The model'} has not been trained.")
    if not isinstance(found, Model):
        subject = f"{model} holds" if is_path(model) else "This is"
        raise SeqkernError(
            f"{subject} a bare estimator, and not a model from `seqkern train` or `seqkern.train`."
        )
    return found


def check_suited(model: Model, corpus: Corpus) -> None:
    check_same_kind(model.sample_rate_ is not None, corpus.sample_rate is not None, corpus.title)
    if model.sample_rate_ and (narrow := (corpus.table["sample_rate"] < model.sample_rate_).sum()):
        say_notes([f"{narrow:,} recordings lack part of the model's band, at {model.sample_rate_:,} Hz."])


def batches(model: Model, corpus: Corpus) -> Iterator[tuple[pd.DataFrame, Array]]:
    """Rows of the corpus in their order, with their class probabilities."""
    if corpus.table["item"].notna().any():  # or each batch would read the whole of its file again
        corpus = replace(corpus, records=corpus.sequences())
    frames = corpus.table["duration"].to_numpy() * (_FRAMES_A_SECOND if corpus.sample_rate else 1)
    cost = np.maximum(frames / _BATCH_FRAMES, 1 / _BATCH_SEQUENCES)
    if not model.adapt:
        for rows in np.split(np.arange(len(corpus)), np.flatnonzero(np.diff(cost.cumsum() // 1)) + 1):
            yield corpus.table.iloc[rows], _probabilities(model, corpus, rows)
        return
    # A cohort must lie in one batch, wherever its rows are, so nothing can be given before the last.
    cohorts = cohort_rows(corpus, model.adapt)
    numbers = np.cumsum([cost[rows].sum() for rows in cohorts]) // 1
    probabilities = np.empty((len(corpus), len(model.classes_)))
    for number in np.unique(numbers):
        rows = np.concatenate(take(cohorts, np.flatnonzero(numbers == number)))
        probabilities[rows] = _probabilities(model, corpus, rows)
    yield corpus.table, probabilities


def _probabilities(model: Model, corpus: Corpus, rows: Array) -> Array:
    with blaming(f"{corpus.title}, from {corpus.table['name'].iloc[rows[0]]} on"):
        return model.predict_proba(corpus.subset(rows))


def _as_typed(path: Path, typed: dict[Path, Path]) -> str:
    """The path as the user would recognise it: under the argument that led to it."""
    root = next((folder for folder in (path, *path.parents) if folder in typed), None)
    return str(typed[root] / path.relative_to(root) if root else path)
