"""A model's vector for each sequence, for clustering, plotting or a model of the user's own."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.api.batches import NewData, as_model, in_batches
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.engine.trained import TrainedMethod
from seqkern.io.files import atomic
from seqkern.io.names import suffix_of
from seqkern.io.tables import write_csv

_FORMATS = (".npy", ".csv", ".parquet")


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
