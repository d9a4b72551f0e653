"""Log-densities and sums for a few diagonal Gaussians.

With under a few dozen rows, BLAS spends most of a product copying its operands. These loops read the points
directly, and give what the products with `monomials` give.
"""

import numpy as np
from numba import njit

from seqkern.sequences import Array


@njit(cache=True, nogil=True, fastmath={"contract"})
def direct_log_joint(coefficients: Array, points: Array) -> Array:
    """As `Density.log_joint`, from its coefficients and points of their precision."""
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


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def direct_sums(posteriors: Array, points: Array) -> Array:
    """As `diagonal_sums`, from points of the posteriors' precision."""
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
