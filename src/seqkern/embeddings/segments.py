"""A sequence as the parameters of Gaussians fitted to its equal segments."""

from itertools import pairwise
from typing import Literal

import numpy as np

from seqkern.estimators import StatelessTransformer
from seqkern.mixtures.density import upper_triangle
from seqkern.mixtures.points import Units, units_of
from seqkern.mixtures.short import fit_short
from seqkern.parameters import Count, NonNegative, check_parameters
from seqkern.sequences import Array, Sequences, carry, frame_arrays


class SegmentModel(StatelessTransformer):
    """For each segment and component: the mean, then the variances or the covariance's upper triangle.

    Components are ordered by weight, heaviest first, and the weights are left out. A sequence with fewer
    frames than segments repeats frames.

    Args:
        n_segments: How many equal parts a sequence is cut into.
        covariance_type: 39 features give 78 numbers a Gaussian with `diag`, and 819 with `full`.
        n_components: The Gaussians in each segment.
        regularisation: With several components, the share of the sequence's variance added to theirs.
    """

    def __init__(
        self,
        n_segments: Count = 1,
        *,
        covariance_type: Literal["diag", "full"] = "full",
        n_components: Count = 1,
        regularisation: NonNegative = 0.1,
    ) -> None:
        self.n_segments = n_segments
        self.covariance_type = covariance_type
        self.n_components = n_components
        self.regularisation = regularisation

    def transform(self, X: Sequences) -> Array:
        check_parameters(self)
        arrays = frame_arrays(X)
        vectors = np.empty((len(arrays), len(self._embed(arrays[0]))), np.float32)
        for vector, frames in zip(vectors, arrays, strict=True):
            vector[:] = self._embed(frames)
        return carry(X, vectors)

    def _embed(self, frames: Array) -> Array:
        edges = np.arange(self.n_segments + 1) * len(frames) // self.n_segments
        segments = [frames[start : max(end, start + 1)] for start, end in pairwise(edges)]
        if self.n_components == 1:
            models = [self._gaussian(segment) for segment in segments]
        else:
            scale = units_of([frames]).scale
            models = [self._mixture(segment, units_of([segment], scale)) for segment in segments]
        means, covariances = (np.concatenate(parts) for parts in zip(*models, strict=True))
        if self.covariance_type == "full":
            rows, columns = upper_triangle(frames.shape[1])
            covariances = covariances[:, rows, columns]
        return np.hstack([means, covariances]).ravel()

    def _gaussian(self, frames: Array) -> tuple[Array, Array]:
        mean = frames.mean(axis=0, dtype=np.float64)
        centred = frames - mean
        scatter = centred.T @ centred if self.covariance_type == "full" else (centred**2).sum(axis=0)
        return mean[None], scatter[None] / len(frames)

    def _mixture(self, frames: Array, units: Units) -> tuple[Array, Array]:
        mixture = fit_short(frames, units, self.n_components, self.covariance_type, self.regularisation)
        # Rounding lets equal weights tie, so that the first feature's mean decides.
        order = np.lexsort([mixture.means[:, 0], -mixture.weights.round(4)])
        return mixture.means[order], mixture.covariances[order]
