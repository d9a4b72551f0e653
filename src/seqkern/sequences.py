"""What estimators take and give: utterances, ragged batches, and the checks on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seqkern.errors import SeqkernError

Array: TypeAlias = NDArray[Any]
# A list of arrays or of `Utterance` records; an array stands for the list of its rows.
Sequences: TypeAlias = Sequence[Any] | Array


@dataclass(frozen=True)
class Recording:
    """Audio that is read when it is needed. `start` and `end` are in seconds."""

    path: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, eq=False)
class Waveform:
    """Mono audio in memory."""

    samples: Array
    sample_rate: int


@dataclass(frozen=True, eq=False)
class Utterance:
    """One sequence, with what is known about it. Steps replace `data` and carry the rest along.

    Attributes:
        data: Frames `(n_frames, n_features)`, symbols `(n_frames,)`, one vector, or a dict of named arrays.
        audio: The sound, for steps that analyse it.
        speaker: Keeps a speaker on one side of inner folds. Only `fit` may read it.
        onset: The known vowel onset, in seconds from the utterance's start. Only `fit` may read it.
        anchor: The frame at which a detector put the vowel onset.
    """

    data: Any = None
    audio: Recording | Waveform | None = None
    speaker: str | None = None
    onset: float | None = None
    anchor: int | None = None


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
        raise SeqkernError("X holds audio that has not been analysed yet: put MFCC first.")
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
    labels = np.asarray(y)
    if labels.dtype == object:
        labels = np.array(labels.tolist())
    if labels.shape != (n_sequences,):
        raise SeqkernError(f"y must hold one label for each of the {n_sequences} sequences.")
    return labels


def carry(X: Sequences, outputs: Any) -> Any:
    """A step's `outputs`, put back in the records if `X` came in records."""
    if not isinstance(X[0], Utterance):
        return outputs
    return [replace(item, data=output) for item, output in zip(X, outputs, strict=True)]


def speakers_of(X: Sequences) -> Array | None:
    """Every sequence's speaker, or None unless all are known. For `fit` only."""
    speakers = [item.speaker if isinstance(item, Utterance) else None for item in X]
    return None if None in speakers else np.array(speakers)


def anonymous(X: Iterable[Utterance]) -> list[Utterance]:
    """The records without what only `fit` may read, so that no step can."""
    return [replace(item, speaker=None, onset=None) for item in X]


def take(X: Sequences, indices: Iterable[int]) -> list[Any]:
    return [X[index] for index in indices]


def _floats(values: Any, subject: str) -> Array:
    try:
        array = np.asarray(values)
        array = np.asarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise SeqkernError(f"{subject} is not a rectangular array of numbers.") from error
    if not np.isfinite(array).all():
        raise SeqkernError(f"{subject} holds NaN or infinity.")
    return array
