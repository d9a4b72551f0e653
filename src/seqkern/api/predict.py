"""A model's answers for new data, and its vectors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, say_notes
from seqkern.core.records import Array, records_of
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import adapting_notes, pools_of
from seqkern.corpus.in_memory import announce, corpus_of_records, refuse_options
from seqkern.corpus.loader import load_corpus, load_each
from seqkern.corpus.options import data_options, honouring
from seqkern.io.files import atomic
from seqkern.io.inputs import check_same_kind, is_path
from seqkern.io.rows import SEQUENCE_ID
from seqkern.io.tables.columns import is_dataframe
from seqkern.io.tables.csv_files import write_csv
from seqkern.io.tables.names import suffix_of
from seqkern.models.heads import Assessment, Pools, beside, pooling_notes, unfamiliar_notes
from seqkern.models.model import ClipModel, TrainedModel
from seqkern.models.model_files import trained_model
from seqkern.tasks.clips import assessments, in_batches

_FORMATS = (".npy", ".csv", ".parquet")


def predict(
    model: ClipModel | str | Path,
    X: Any,
    *,
    groups: Any = None,
    per: str | None = None,
    reject: float | None = None,
    sample_rate: int | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Label new data with a probability for each class, or give it numbers with intervals.

    Parameters
    ----------
    model : Model, str or path
        What `train` gave, or the file that it wrote.
    X : str, path, Corpus or list
        Files, folders or manifests, with or without labels; a long table; or sequences, as for `Model.predict`.
    groups : array of shape (n_sequences,), optional
        Each sequence's speaker, for adapting or pooling. A manifest or `Utterance` records bring their own.
    per : str, optional
        A column, usually "speaker". The sequences that share a value get one answer.
    reject : float, optional
        Give no answer for what is stranger than all but this share of held-out training data, such as 0.05.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    **reading
        How to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    DataFrame
        One row a sequence: its `path` and `label`, then `start` and `end` for segments or `item` for a file of
        many, with a long table's `sequence_id`, then one column of probabilities for each class. The label is
        missing for what `reject` withholds, and under a threshold for what is unlike the training data. For numbers,
        each target comes with the `_low` and `_high` end of a 90% interval. With `per`, a row starts with that
        column, and has `n_sequences`.

    Examples
    --------
    >>> model = seqkern.train(X, y, speakers, method="vq")
    >>> seqkern.predict(model, X[:2])[["label", "down", "up"]].round(1)
      label  down   up
    0    up   0.0  1.0
    1  down   1.0  0.0
    """
    batches = prediction_batches(model, X, sample_rate, groups, per, reject, **reading)
    return pd.concat([beside(*batch) for batch in batches], ignore_index=True)


def prediction_batches(
    model: Any,
    X: Any,
    sample_rate: int | None = None,
    groups: Any = None,
    per: str | None = None,
    reject: float | None = None,
    **reading: Any,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """What `predict` gives, a part at a time: the sequences with their answers, and their probabilities."""
    model = _clip_model(model)
    if groups is not None and not (per or model.adapt):
        raise SeqkernError("groups is for --per, or for a model that adapts, and this one doesn't.")
    # Under `reject`, silence is one more thing that is none of the classes.
    data = NewData(model, X, sample_rate, groups, reading, keep_silent=reject is not None)
    batches = (batch for corpus in data.corpora for batch in assessments(model, corpus))
    parts: Iterable[tuple[pd.DataFrame, Assessment]] = ((data.places(table), made) for table, made in batches)
    if per:
        names = np.concatenate([pools_of(corpus, per) for corpus in data.corpora])
        pools = Pools.of(names)
        single = Assessment.joined([made for _, made in batches])
        say_notes(pooling_notes(single, per))
        pooled = single.pooled(pools, reject, model.head_.withholds)
        parts = [(pd.DataFrame({per: names[pools.firsts], "n_sequences": pools.sizes}), pooled)]
    n_unfamiliar = total = 0
    for rows, made in parts:
        answers, probabilities = model.head_.columns(made, reject, rows)
        yield pd.concat([rows.iloc[:, :1], answers, rows.iloc[:, 1:]], axis=1), probabilities
        n_unfamiliar, total = n_unfamiliar + made.unfamiliar.sum(), total + len(rows)
    say_notes(unfamiliar_notes(n_unfamiliar, total, "no answer" if reject else model.head_.unfamiliar_gets))


def embed(
    model: ClipModel | str | Path,
    X: Any,
    *,
    out: str | Path | None = None,
    sample_rate: int | None = None,
    **reading: Any,
) -> Array:
    """Give the vector that a model's last step sees for each sequence.

    Parameters
    ----------
    model : Model, RegressionModel, str or path
        What `train` gave, or the file that it wrote. Its method must be `auto`, `encoder` or an SVM on a vector.
    X : str, path, Corpus or list
        As for `predict`.
    out : str or path, optional
        A new file to write. A .npy file holds the matrix, with rows in the order that `predict` gives. In a .csv or
        .parquet file, each row starts with the sequence's path.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    **reading
        How to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    float32 array of shape (n_sequences, n_features)
        For `auto` and `encoder`, their inner products are the sum of kernels that training chose.

    Examples
    --------
    >>> seqkern.embed(seqkern.train(X, y, method="mean-svm"), X).shape
    (24, 4)
    """
    if out is not None and suffix_of(out) not in _FORMATS:
        raise SeqkernError(f"{out}: its name must end in {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]}.")
    if out is not None and Path(out).exists():
        raise SeqkernError(f"{out} exists. Remove it, or choose another name.")
    trained = _clip_model(model)
    data = NewData(trained, X, sample_rate, None, reading)
    vectors = np.vstack([part for corpus in data.corpora for _, part in in_batches(corpus, trained.embed)])
    if out is not None:
        _write(vectors, data, Path(out))
    return vectors


class NewData:
    """Files, folders, manifests or sequences as corpora, with or without labels."""

    def __init__(
        self,
        model: ClipModel,
        X: Any,
        sample_rate: int | None,
        groups: Any,
        reading: dict[str, Any],
        keep_silent: bool = False,
    ) -> None:
        options = data_options(model.reading.model_copy(update={"keep_silent": keep_silent}), reading)
        data, is_whole = [X] if is_path(X) else X, isinstance(X, Corpus) or is_dataframe(X)
        # With `groups`, each path must be one sequence.
        are_paths = not is_whole and len(data) and all(map(is_path, data)) and (groups is None or is_path(X))
        arguments = list(data) if are_paths else []
        if (arguments or is_whole) and (groups is not None or sample_rate is not None):
            raise SeqkernError("A file, folder, manifest or corpus brings its own speakers and sample rate.")
        if arguments or is_dataframe(X):
            with honouring(reading):
                self.corpora = load_each(arguments, options) if arguments else [load_corpus(X, options)]
        else:
            refuse_options(reading.keys() - (set() if is_whole else {"keep_silent"}))
            self.corpora = [X if is_whole else _in_memory(model, X, sample_rate, groups, options.keep_silent)]
        for corpus in self.corpora:
            announce(corpus)
            check_suited(model, corpus)
            say_notes(adapting_notes(corpus, model.adapt))
        self._typed = {Path(each).resolve(): Path(each) for each in arguments if Path(each).exists()}
        tables = [corpus.table for corpus in self.corpora]
        known = {
            name for name in ("start", "end", "item") if any(table[name].notna().any() for table in tables)
        }
        self._columns = [*(["start", "end"] if known - {"item"} else []), *(known & {"item"})]
        if any(SEQUENCE_ID in table and table["item"].notna().any() for table in tables):
            self._columns.append(SEQUENCE_ID)

    def places(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rows of a corpus as the columns that say where each lies, starting with its path as the user typed it."""
        rows = table.reindex(columns=self._columns).astype(
            {"item": "Int64"} if "item" in self._columns else {}
        )
        rows.insert(0, "path", [path and self._as_typed(Path(path)) for path in table["path"]])
        return rows.reset_index(drop=True)

    def _as_typed(self, path: Path) -> str:
        root = next((folder for folder in (path, *path.parents) if folder in self._typed), None)
        return str(self._typed[root] / path.relative_to(root) if root else path)


def check_suited(model: TrainedModel, corpus: Corpus) -> None:
    check_same_kind(model.sample_rate_ is not None, corpus.sample_rate is not None, corpus.title)
    if model.sample_rate_ and (narrow := (corpus.table["sample_rate"] < model.sample_rate_).sum()):
        lacking = count_of(narrow, "recording lacks", "recordings lack")
        say_notes([f"{lacking} part of the model's band, at {model.sample_rate_:,} Hz."])


def _clip_model(model: Any) -> ClipModel:
    if not isinstance(found := trained_model(model), ClipModel):
        raise SeqkernError(
            f"{model if is_path(model) else 'This'} is a model of events. Use `seqkern detect`."
        )
    return found


def _in_memory(model: ClipModel, X: Any, sample_rate: int | None, groups: Any, keep_silent: bool) -> Corpus:
    records = model.records(X, sample_rate, groups)
    facts = {"speaker": [record.speaker for record in records_of(X)] if groups is None else groups}
    facts |= {model.adapt: [record.cohort for record in records]} if model.adapt else {}
    return corpus_of_records(records, facts, given=X, keep_silent=keep_silent)


def _write(vectors: Array, data: NewData, path: Path) -> None:
    if suffix_of(path) == ".npy":
        with atomic(path) as draft, draft.open("wb") as file:
            np.save(file, vectors)
        return
    places = pd.concat([data.places(corpus.table) for corpus in data.corpora], ignore_index=True)
    table = places.join(pd.DataFrame(vectors, copy=False).add_prefix("x"))
    if suffix_of(path) == ".csv":
        write_csv(table, path)
    else:
        with atomic(path) as draft, draft.open("wb") as file:
            table.to_parquet(file)
