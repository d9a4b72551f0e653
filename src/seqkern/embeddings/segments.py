"""A sequence as the parameters of Gaussians fitted to its equal segments."""

from dataclasses import KW_ONLY
from itertools import pairwise
from typing import Literal

import numpy as np

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import StatelessTransformer
from seqkern.core.parameters import Count, NonNegative, check_parameters, with_init
from seqkern.core.records import Array, Sequences, with_data
from seqkern.mixtures.density import upper_triangle
from seqkern.mixtures.gaussian_mixture import fit_small_mixture
from seqkern.mixtures.scaling import Scaling, scaling_of


@with_init
class SegmentModel(StatelessTransformer):
    """Frames to one vector, which holds the parameters of Gaussians fitted to equal segments.

    For each segment and component it has the mean, and then the variances or the covariance's upper triangle.
    Components are ordered by weight, heaviest first, and the weights are left out. A sequence with fewer
    frames than segments repeats frames.

    Parameters
    ----------
    n_segments : int, default=1
        How many equal parts a sequence is cut into.
    covariance_type : {"diag", "full"}, default="full"
        With 39 features, "diag" gives 78 numbers a Gaussian and "full" gives 819.
    n_components : int, default=1
        The number of Gaussians in each segment.
    regularisation : float, default=0.1
        With several components, the share of the sequence's variance that is added to theirs.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.SegmentModel(3, covariance_type="diag").fit_transform(X).shape
    (24, 12)
    """

    stage = "embed"

    n_segments: Count = 1
    _: KW_ONLY
    covariance_type: Literal["diag", "full"] = "full"
    n_components: Count = 1
    regularisation: NonNegative = 0.1

    def transform(self, X: Sequences) -> Array:
        check_parameters(self)
        arrays = frame_arrays(X)
        vectors = np.empty((len(arrays), len(self._embed(arrays[0]))), np.float32)
        for vector, frames in zip(vectors, arrays, strict=True):
            vector[:] = self._embed(frames)
        return with_data(X, vectors, "vector")

    def _embed(self, frames: Array) -> Array:
        edges = np.arange(self.n_segments + 1) * len(frames) // self.n_segments
        segments = [frames[start : max(end, start + 1)] for start, end in pairwise(edges)]
        if self.n_components == 1:
            models = [self._gaussian(segment) for segment in segments]
        else:
            scale = scaling_of([frames]).scale
            models = [self._mixture(segment, scaling_of([segment], scale)) for segment in segments]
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

    def _mixture(self, frames: Array, scaling: Scaling) -> tuple[Array, Array]:
        mixture = fit_small_mixture(
            frames, scaling, self.n_components, self.covariance_type, self.regularisation
        )
        # Rounding lets equal weights tie, so that the first feature's mean decides.
        order = np.lexsort([mixture.means[:, 0], -mixture.weights.round(4)])
        return mixture.means[order], mixture.covariances[order]
