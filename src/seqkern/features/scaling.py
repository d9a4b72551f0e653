"""Putting features on one scale."""

from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from seqkern.estimators import SequenceTransformer
from seqkern.mixtures.points import units_of
from seqkern.sequences import Sequences, carry, frame_arrays


class Standardize(SequenceTransformer):
    """Give each feature mean 0 and variance 1 over the training frames. A constant feature becomes 0."""

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.mean_, self.scale_ = units_of(frame_arrays(X))
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays = frame_arrays(X, len(self.mean_))
        return carry(X, [((frames - self.mean_) / self.scale_).astype(frames.dtype) for frames in arrays])
