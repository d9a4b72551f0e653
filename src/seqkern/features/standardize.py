"""Putting features on one scale."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Positive, check_parameters, with_init
from seqkern.core.records import Sequences, with_data
from seqkern.kernels.vectors import scaled
from seqkern.mixtures.scaling import scaling_of


@with_init
class Standardize(SequenceTransformer):
    """Give each feature a mean of 0 and a variance of 1 over the training frames.

    It takes and gives arrays of shape (n_frames, n_features). A constant feature becomes 0.

    Parameters
    ----------
    bound : float or None, default=6.0
        No standardised value may lie more deviations than this from the mean. A feature that hardly varied in
        training could otherwise outweigh all the others.

    Attributes
    ----------
    mean_, scale_ : array of shape (n_features,)
        The training frames' mean and standard deviation.

    Examples
    --------
    >>> np.concatenate(seqkern.Standardize().fit_transform(X)).std(axis=0).round(3)
    array([1., 1.])
    """

    bound: Positive | None = 6.0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        self.mean_, self.scale_ = scaling_of(frame_arrays(X))
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays = frame_arrays(X, len(self.mean_))
        factors, bound = 1 / self.scale_, self.bound or np.inf
        return with_data(
            X, [scaled(frames, self.mean_, factors, bound, frames.dtype) for frames in arrays], "frames"
        )
