"""Compiled loops from points to posteriors, and on to their sums. They call each other, so they share a file."""

import numpy as np
from numba import njit

from seqkern.core.records import Array

# Terms are held at this many nats below their column's largest: too little to change a float64 sum, and
# enough to keep denormal numbers, which are slow, out of the products that follow.
DEPTH = 60.0

# Frames at a time, so that their posteriors stay in the cache, and the multiple that leaves vector loops no remainder.
_TILE, _LANES = 256, 16

_LOG2_E = np.float32(np.log2(np.e))
_LOWEST = np.float32(-DEPTH)
_HALF = np.float32(0.5)
# 2^f on [-½, ½], to float32's precision.
_C5, _C4, _C3, _C2, _C1, _C0 = (
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .astype(np.float32)
)


def softmax(scores: Array) -> Array:
    """Overwrite each column of contiguous `scores` with its softmax; return the columns' log-sum-exp."""
    if scores.dtype == np.float32:
        peaks, totals = _softmax_float32(scores)
    else:
        peaks = scores.max(axis=0)
        scores -= peaks
        np.exp(np.maximum(scores, -DEPTH, out=scores), out=scores)
        totals = scores.sum(axis=0)
        scores /= totals
    return peaks + np.log(totals)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, inline="always")
def _softmax_float32(scores: Array) -> tuple[Array, Array]:
    n_rows, n_columns = scores.shape
    peaks = scores[0].copy()
    for k in range(1, n_rows):
        for t in range(n_columns):
            peaks[t] = max(peaks[t], scores[k, t])
    totals = np.zeros(n_columns, np.float32)
    for k in range(n_rows):
        for t in range(n_columns):
            # Numba's exp is scalar. This one vectorises: a polynomial times a power of two made of bits.
            exponent = max(scores[k, t] - peaks[t], _LOWEST) * _LOG2_E
            whole = np.floor(exponent + _HALF)
            f = exponent - whole
            power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            term = (((((_C5 * f + _C4) * f + _C3) * f + _C2) * f + _C1) * f + _C0) * power
            scores[k, t] = term
            totals[t] += term
    gains = np.empty_like(totals)
    for t in range(n_columns):
        gains[t] = np.float32(1) / totals[t]
    for k in range(n_rows):
        for t in range(n_columns):
            scores[k, t] *= gains[t]
    return peaks, totals


@njit(cache=True, nogil=True, fastmath={"contract"}, inline="always")
def direct_log_joint(coefficients: Array, points: Array) -> Array:
    """As `Density.log_joint` for a few diagonal Gaussians, from its coefficients and points of their precision.

    With under a few dozen rows, BLAS spends most of a product copying its operands, so this reads the points.
    """
    n_features, n_points = points.shape
    scores = np.empty((len(coefficients), n_points), points.dtype)
    for k in range(len(scores)):
        scores[k] = coefficients[k, 0]
    # Three features a pass, so that fewer of the operations are loads and stores of the scores.
    for i in range(0, n_features - 2, 3):
        x, y, z = points[i], points[i + 1], points[i + 2]
        for k in range(len(scores)):
            row, linear, square = scores[k], coefficients[k, 1 + i :], coefficients[k, 1 + n_features + i :]
            a, b, c, aa, bb, cc = linear[0], linear[1], linear[2], square[0], square[1], square[2]
            for t in range(n_points):
                row[t] = row[t] + (a + aa * x[t]) * x[t] + (b + bb * y[t]) * y[t] + (c + cc * z[t]) * z[t]
    for i in range(n_features - n_features % 3, n_features):
        for k in range(len(scores)):
            a, aa = coefficients[k, 1 + i], coefficients[k, 1 + n_features + i]
            for t in range(n_points):
                scores[k, t] += (a + aa * points[i, t]) * points[i, t]
    return scores


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, inline="always")
def direct_sums(posteriors: Array, points: Array) -> Array:
    """As `diagonal_sums`, and quicker for a few Gaussians, from points of the posteriors' precision."""
    n_features, n_points = points.shape
    sums = np.empty((len(posteriors), 1 + 2 * n_features))
    zero = points.dtype.type(0)
    for k in range(len(sums)):
        count = zero
        for t in range(n_points):
            count += posteriors[k, t]
        sums[k, 0] = count
    for i in range(n_features):
        for k in range(len(sums)):
            first, second = zero, zero
            for t in range(n_points):
                weighted = posteriors[k, t] * points[i, t]
                first += weighted
                second += weighted * points[i, t]
            sums[k, 1 + i], sums[k, 1 + n_features + i] = first, second
    return sums


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def sums_by_sequence(coefficients: Array, points: Array, offsets: Array) -> Array:
    """Each sequence's `direct_sums` under a diagonal `Density`'s coefficients, for a `Batch`'s float32 points."""
    n_features = len(points)
    sums = np.zeros((len(offsets) - 1, len(coefficients), 1 + 2 * n_features))
    for s in range(len(sums)):
        for start in range(offsets[s], offsets[s + 1], _TILE):
            length = min(offsets[s + 1] - start, _TILE)
            tile = np.zeros((n_features, -(-length // _LANES) * _LANES), np.float32)
            for i in range(n_features):
                for t in range(length):
                    tile[i, t] = points[i, np.uint64(start + t)]
            posteriors = direct_log_joint(coefficients, tile)
            _softmax_float32(posteriors)
            for k in range(len(posteriors)):
                for t in range(length, tile.shape[1]):
                    posteriors[k, t] = 0
            part = direct_sums(posteriors, tile)
            for k in range(len(part)):
                for j in range(part.shape[1]):
                    sums[s, k, j] += part[k, j]
    return sums
