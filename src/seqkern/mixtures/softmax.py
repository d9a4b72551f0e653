"""Log-probabilities to posteriors, in place."""

import numpy as np
from numba import njit

from seqkern.core.records import Array

# Terms are held at this many nats below their column's largest: too little to change a float64 sum, and
# enough to keep denormal numbers, which are slow, out of the products that follow.
DEPTH = 60.0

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


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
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
