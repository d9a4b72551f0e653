"""Checked arrays from what estimators are given, and ragged batches of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Kind, Sequences, Utterance

# glibc hands freed blocks back to the system until it has seen a larger one freed. Without this one, every
# temporary array is paged in afresh, which takes a third of the time of training.
np.empty(31 << 20, np.uint8)


@dataclass(frozen=True, eq=False)
class Batch:
    """Sequences end to end: sequence `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Array

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> Self:
        offsets = np.zeros(len(arrays) + 1, dtype=np.int64)
        np.cumsum([len(array) for array in arrays], out=offsets[1:])
        return cls(np.concatenate(arrays), offsets)

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Array]:
        return iter(self.split(self.values))

    def split(self, per_frame: Array) -> list[Array]:
        """Cut an array with one row a frame into views, one a sequence."""
        return [per_frame[start:end] for start, end in pairwise(self.offsets.tolist())]


def contents(X: Sequences) -> list[Any]:
    """Each sequence's data, without its record."""
    if len(X) == 0:
        raise SeqkernError("X holds no sequences.")
    data = [item.data if isinstance(item, Utterance) else item for item in X]
    if any(item is None for item in data):
        raise SeqkernError(
            "X holds audio that has not been analysed yet: put a front end, such as MFCC, first."
        )
    return data


def frame_arrays(X: Sequences, n_features: int | None = None) -> list[Array]:
    """Checked `(n_frames, n_features)` arrays. float32 stays float32; anything else becomes float64."""
    arrays = []
    for index, item in enumerate(contents(X)):
        frames = _floats(item, f"Sequence {index}")
        if frames.ndim != 2 or frames.size == 0:
            raise SeqkernError(
                f"Sequence {index} has shape {frames.shape}; expected (n_frames, n_features), "
                "with at least one of each. X is a list of such arrays."
            )
        n_features = n_features or frames.shape[1]
        if frames.shape[1] != n_features:
            raise SeqkernError(f"Sequence {index} has {frames.shape[1]} features; expected {n_features}.")
        arrays.append(frames)
    return arrays


def symbol_arrays(X: Sequences) -> list[Array]:
    """Checked `(n_frames,)` arrays of non-negative int64. A sequence may be empty."""
    arrays = []
    for index, item in enumerate(contents(X)):
        symbols = np.asarray(item)
        if symbols.ndim == 2 and symbols.shape[1] == 1:
            symbols = symbols[:, 0]
        if symbols.ndim != 1 or (symbols.size and (symbols.dtype.kind not in "iu" or symbols.min() < 0)):
            raise SeqkernError(f"Sequence {index} is not a one-dimensional array of integers from 0 up.")
        arrays.append(symbols.astype(np.int64, copy=False))
    return arrays


def vector_matrix(X: Sequences, n_features: int | None = None) -> Array:
    """A checked `(n_sequences, n_features)` matrix, from sequences that are each one vector."""
    matrix = _floats(X if isinstance(X, np.ndarray) and X.dtype != object else contents(X), "X")
    if matrix.ndim != 2 or matrix.size == 0:
        raise SeqkernError(f"X has shape {matrix.shape}; expected one vector a sequence.")
    if n_features not in (None, matrix.shape[1]):
        raise SeqkernError(f"X has {matrix.shape[1]} features; expected {n_features}.")
    return matrix


def label_array(y: Any, n_sequences: int) -> Array:
    """One label a sequence, as an array that can be stored without pickle."""
    given = np.asarray(y, dtype=object)
    if given.shape != (n_sequences,):
        raise SeqkernError(f"y must hold one label for each of the {n_sequences} sequences.")
    if missing := [index for index, label in enumerate(given) if is_missing(label)]:
        raise SeqkernError(
            f"y has no label for {len(missing):,} of the sequences, the first being sequence {missing[0]}. "
            "Label them, or leave them out."
        )
    return np.array(given.tolist())


def value_matrix(y: Any, n_sequences: int) -> Array:
    """The numbers to predict, `(n_sequences, n_targets)`."""
    try:
        values = np.asarray(y, dtype=float)
    except (TypeError, ValueError) as error:
        raise SeqkernError(f"To regress, y must hold numbers ({error}).") from error
    if values.ndim not in (1, 2) or len(values) != n_sequences or values.size == 0:
        raise SeqkernError(
            f"y must hold a number, or a row of them, for each of the {n_sequences} sequences."
        )
    if not np.isfinite(values).all():
        raise SeqkernError("y holds NaN or infinity. Fill in those sequences' values, or leave them out.")
    return values.reshape(n_sequences, -1)


def is_missing(value: Any) -> bool:
    """Whether a label or a speaker is None, blank, NaN or pandas' NA."""
    try:
        return bool(value is None or value == "" or value != value)
    except TypeError:  # pandas' NA refuses to be true or false.
        return True


def by_sequence(parts: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Named arrays that each have a row a sequence, as one dict for each sequence."""
    return [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]


def kind_of(arrays: Sequence[Any]) -> Kind:
    """What plain arrays hold, where they are known not to be audio."""
    if isinstance(arrays[0], Mapping):
        return "parts"
    if np.ndim(arrays[0]) != 1:
        return "frames"
    countable = (array.dtype.kind in "iu" and array.min(initial=0) >= 0 for array in map(np.asarray, arrays))
    return "symbols" if all(countable) else "vector"


def _floats(values: Any, subject: str) -> Array:
    try:
        array = np.asarray(values)
        array = np.asarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise SeqkernError(f"{subject} is not a rectangular array of numbers.") from error
    if not np.isfinite(array).all():
        raise SeqkernError(f"{subject} holds NaN or infinity.")
    return array
