"""What several embeddings make of frames `(n_frames, n_features)`: summaries, other lengths and ranks."""

from collections.abc import Iterable

import numpy as np
from numba import njit

from seqkern.core.records import Array

N_LEVELS = 31


def relative_time(n_frames: int) -> Array:
    """Each frame's place in its sequence, with a mean of 0 and a variance near 1."""
    return (np.sqrt(12) * ((np.arange(n_frames) + 0.5) / n_frames - 0.5)).astype(np.float32)


def log_moments(arrays: Iterable[Array], floor: float) -> Array:
    """For each sequence, the matrix logarithm of the second moments of `[x, 1]`: its mean and its covariance.

    `floor` is added to the eigenvalues. Inner products of the results are those of the matrices.
    """
    extended = (np.column_stack([frames, np.ones(len(frames))]) for frames in arrays)
    values, vectors = np.linalg.eigh(np.array([points.T @ points / len(points) for points in extended]))
    logarithms = (vectors * np.log(np.maximum(values, 0) + floor)[:, None]) @ vectors.mT
    rows, columns = np.triu_indices(values.shape[1], 1)
    return np.hstack([logarithms.diagonal(axis1=1, axis2=2), np.sqrt(2) * logarithms[:, rows, columns]])


def contour_statistics(frames: Array) -> Array:
    """Each feature's mean, deviation, least and greatest value, and its slope and bend over time."""
    time = relative_time(len(frames))
    shapes = np.stack([np.ones_like(time), time, time**2 - np.mean(time**2)])
    fits = shapes @ frames / len(frames)
    return np.concatenate([*fits, frames.std(axis=0), frames.min(axis=0), frames.max(axis=0)])


def resample_frames(frames: Array, n_frames: int) -> Array:
    """float32 frames: the means of equal parts where there are fewer, and interpolated where there are more."""
    if n_frames == len(frames):
        return frames.astype(np.float32, copy=False)
    if n_frames > len(frames):
        return _interpolated(frames, np.linspace(0, len(frames) - 1, n_frames)).astype(np.float32)
    sums = np.vstack([np.zeros(frames.shape[1]), frames.cumsum(axis=0, dtype=np.float64)])
    edges = _interpolated(sums, np.linspace(0, len(frames), n_frames + 1))
    return (np.diff(edges, axis=0) * n_frames / len(frames)).astype(np.float32)


def _interpolated(rows: Array, places: Array) -> Array:
    before = places.astype(int)
    after = np.minimum(before + 1, len(rows) - 1)
    return rows[before] + (places - before)[:, None] * (rows[after] - rows[before])


def rank_thresholds(vectors: Array) -> Array:
    """`(N_LEVELS, n_features)`: evenly spaced quantiles of each column."""
    places = (np.arange(N_LEVELS) + 0.5) * len(vectors) / N_LEVELS
    return np.sort(vectors, axis=0)[places.astype(int)]


@njit(cache=True, nogil=True)
def ranks(vectors: Array, thresholds: Array) -> Array:
    """Each value's rank as uint8: two for every threshold below it, and one for every equal one."""
    counts = np.zeros(vectors.shape, np.uint8)
    # A few columns at a time, so that their thresholds stay in the cache.
    for start in range(0, vectors.shape[1], 256):
        first, end = np.uint64(start), np.uint64(min(start + 256, vectors.shape[1]))
        for i in range(len(vectors)):
            for level in range(len(thresholds)):
                for j in range(first, end):
                    value, threshold = vectors[i, j], thresholds[level, j]
                    counts[i, j] += np.uint8(value > threshold) + np.uint8(value >= threshold)
    return counts
