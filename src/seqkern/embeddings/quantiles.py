"""Quantiles of a series' intervals, under a Laplacian kernel."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from functools import cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.fft
from numba import njit
from scipy.ndimage import uniform_filter1d
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, check_parameters, with_init
from seqkern.core.records import Array, Sequences, take, with_data
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.embeddings.summaries import rank_thresholds, ranks, resample_frames
from seqkern.mixtures.density import whiteners

DEPTH, VALUES_A_QUANTILE = 6, 4
# Series are brought to their typical length, within these limits on the frames and on all their values.
SHORTEST, LONGEST, MOST_VALUES = 8, 512, 2048
# A series' length counts as this many quantiles.
LENGTH_WEIGHT = 8
_SEQUENCES_A_TASK = 128


@with_init
class IntervalQuantiles(SequenceTransformer):
    """A series to one vector, which says how like each of some training series its quantiles are.

    The quantiles are those of halves, quarters and so on of the series, of its first and second differences and
    of its spectrum. They and the series' length become ranks among the training values. Inner products of the
    vectors give the Laplacian kernel between those ranks, by Nyström's method.

    Parameters
    ----------
    n_landmarks : int, default=1024
        The most training series to compare with. Their ranks are kept in the model.
    random_state : int, RandomState or None, default=0
        Seeds the choice of landmarks.

    Attributes
    ----------
    n_frames_ : int
        The length that every series is brought to.
    landmarks_ : uint8 array of shape (n_landmarks, n_quantiles)
        The landmarks' ranks.

    Examples
    --------
    >>> vectors = seqkern.IntervalQuantiles().fit_transform(X)
    >>> float((vectors[0] @ vectors[0]).round(3))
    1.0
    """

    n_landmarks: Count = 1024
    _: KW_ONLY
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        typical = min(
            np.median([len(frames) for frames in arrays]), LONGEST, MOST_VALUES // self.n_features_in_
        )
        self.n_frames_ = max(int(typical), SHORTEST)
        chosen = take(arrays, np.random.default_rng(self._seed).permutation(len(arrays))[: self.n_landmarks])
        quantiles = _in_blocks(self._quantiles, chosen)
        self.rank_thresholds_ = rank_thresholds(quantiles)
        self.landmarks_ = ranks(quantiles, self.rank_thresholds_)
        distances = _in_blocks(lambda some: _manhattan(some, self.landmarks_), self.landmarks_)
        self.width_ = float(distances.mean()) or 1.0
        # A little on the diagonal keeps equal landmarks from making the kernel singular.
        kernel = np.exp(-distances / self.width_) + 1e-4 * np.eye(len(chosen))
        with one_blas_thread():
            self.whitening_ = whiteners(kernel[None])[0].T.astype(np.float32)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)

        def embed(arrays: list[Array]) -> Array:
            distances = _manhattan(ranks(self._quantiles(arrays), self.rank_thresholds_), self.landmarks_)
            return np.exp(-distances / self.width_, dtype=np.float32) @ self.whitening_

        return with_data(X, _in_blocks(embed, frame_arrays(X, self.n_features_in_)), "vector")

    def _quantiles(self, arrays: list[Array]) -> Array:
        series = np.stack([resample_frames(frames, self.n_frames_).T for frames in arrays])
        slopes = np.diff(series)
        forms = (
            series,
            uniform_filter1d(slopes, 5, mode="nearest"),
            np.diff(slopes),
            np.abs(scipy.fft.rfft(series)),
        )
        found = [_interval_quantiles(form[..., cut]) for form in forms for cut in _intervals(form.shape[-1])]
        lengths = np.repeat([[len(frames)] for frames in arrays], LENGTH_WEIGHT, axis=1)
        # Rounded, so that where a series is flat its ranks don't depend on the last bits.
        return np.hstack(
            [lengths, np.concatenate(found, axis=2).reshape(len(arrays), -1).round(5)], dtype=np.float32
        )


def _in_blocks(function: Callable[[Any], Array], items: Any) -> Array:
    return np.vstack(
        list(thread_map(lambda some: function(items[some]), blocks(len(items), _SEQUENCES_A_TASK)))
    )


def _intervals(length: int) -> Iterator[slice]:
    """The whole, its halves, their halves and so on, and at each depth those that lie between two of them."""
    for depth in range(min(DEPTH, length.bit_length())):
        parts = list(pairwise(np.linspace(0, length, 2**depth + 1).astype(int).tolist()))
        half = -(-length // 2 ** (depth + 1))
        yield from (slice(start, end) for start, end in parts)
        if length > 2**depth:
            yield from (slice(start + half, end + half) for start, end in parts[:-1])


def _interval_quantiles(values: Array) -> Array:
    """Along the last axis. Every second one is taken about the mean, so that some ignore the level."""
    quantiles = np.sort(values)[..., _places(values.shape[-1])]
    if quantiles.shape[-1] > 1:
        quantiles[..., 1::2] -= values.mean(axis=-1, keepdims=True)
    return quantiles


@cache
def _places(length: int) -> Array:
    count = 1 + (length - 1) // VALUES_A_QUANTILE
    return np.linspace(0, length - 1, count).round().astype(int) if count > 1 else np.array([length // 2])


@njit(cache=True, nogil=True)
def _manhattan(rows: Array, landmarks: Array) -> Array:
    distances = np.empty((len(rows), len(landmarks)))
    for j in range(len(landmarks)):
        for i in range(len(rows)):
            a, b, total = rows[i], landmarks[j], np.int32(0)
            for k in range(len(a)):
                total = np.int32(total + np.uint8(max(a[k], b[k]) - min(a[k], b[k])))
            distances[i, j] = total
    return distances
