"""Putting features on one scale."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.estimators import SequenceTransformer
from seqkern.parallel import blocks
from seqkern.sequences import Array, Sequences, carry, frame_arrays

_SEQUENCES_A_BLOCK = 32


class Standardize(SequenceTransformer):
    """Give each feature mean 0 and variance 1 over the training frames. A constant feature is only centred."""

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.mean_, self.scale_ = mean_and_scale(frame_arrays(X))
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays = frame_arrays(X, len(self.mean_))
        return carry(X, [((frames - self.mean_) / self.scale_).astype(frames.dtype) for frames in arrays])


def mean_and_scale(arrays: Sequence[Array]) -> tuple[Array, Array]:
    """Each feature's mean and standard deviation in float64, the latter 1 for a constant."""
    # Moments about a real frame lose nothing to a large mean, and are exactly zero for a constant.
    origin = arrays[0][0].astype(np.float64)
    sums, squares, count = np.zeros_like(origin), np.zeros_like(origin), 0
    for some in blocks(len(arrays), _SEQUENCES_A_BLOCK):
        offsets = np.concatenate(arrays[some]) - origin
        sums += offsets.sum(axis=0)
        squares += np.einsum("td,td->d", offsets, offsets)
        count += len(offsets)
    variance = squares / count - (sums / count) ** 2
    return origin + sums / count, np.sqrt(np.where(variance > 0, variance, 1))
