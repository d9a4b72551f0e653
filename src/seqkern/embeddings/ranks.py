"""Features as their ranks among training values, which bounds them and takes away their units."""

import numpy as np
from numba import njit

from seqkern.core.records import Array

N_LEVELS = 31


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
