"""A model's answers for new data, and its vectors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.api.batches import NewData, as_model, assessments, in_batches
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.corpus.groups import pools_of
from seqkern.io.files import atomic
from seqkern.io.tables.csv_files import write_csv
from seqkern.io.tables.names import suffix_of
from seqkern.metrics.answers import beside, number_columns, significant
from seqkern.models.model import Assessment, TrainedMethod, say_unfamiliar
from seqkern.models.pools import Pools
from seqkern.models.regressor import RegressionModel

_FORMATS = (".npy", ".csv", ".parquet")


def predict(
    model: TrainedMethod | str | Path,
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
        many, with a long table's `sequence_id`, then one column of probabilities for each class. For numbers,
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
    model = as_model(model)
    # Silence is then one more thing that is none of the classes.
    data = NewData(model, X, sample_rate, groups, ({"keep_silent": True} if reject else {}) | reading)
    batches = (batch for corpus in data.corpora for batch in assessments(model, corpus))
    parts: Iterable[tuple[pd.DataFrame, Assessment]] = ((data.places(table), made) for table, made in batches)
    if per:
        names = np.concatenate([pools_of(corpus, per) for corpus in data.corpora])
        pools = Pools.of(names)
        pooled = Assessment.joined([made for _, made in batches]).pooled(pools, reject)
        parts = [(pd.DataFrame({per: names[pools.firsts], "n_sequences": pools.sizes}), pooled)]
    n_unfamiliar = total = 0
    for rows, made in parts:
        yield _answers(model, rows, made, made.rejected(reject))
        n_unfamiliar, total = n_unfamiliar + made.unfamiliar.sum(), total + len(rows)
    say_unfamiliar(n_unfamiliar, total, "no answer" if reject else model.unfamiliar_gets)


def _answers(
    model: Any, rows: pd.DataFrame, made: Assessment, rejected: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    answers, details = model.decide(made)
    if isinstance(model, RegressionModel):
        columns = number_columns(model.targets_, significant(answers), significant(details), rejected, rows)
        return pd.concat([rows.iloc[:, :1], pd.DataFrame(columns), rows.iloc[:, 1:]], axis=1), rows[[]]
    rows.insert(
        1,
        "label",
        pd.Series(answers, dtype=object).where(~rejected, None) if rejected.any() else answers,
        True,
    )
    return rows, pd.DataFrame(details.round(8), columns=model.classes_.astype(str).tolist())


def embed(
    model: TrainedMethod | str | Path,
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
    trained = as_model(model)
    data = NewData(trained, X, sample_rate, None, reading)
    vectors = np.vstack([part for corpus in data.corpora for _, part in in_batches(corpus, trained.embed)])
    if out is not None:
        _write(vectors, data, Path(out))
    return vectors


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
