"""Frames as the Gaussian computations want them: centred, scaled, in blocks, one column a frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit

from seqkern.errors import SeqkernError
from seqkern.sequences import Array

# In standard deviations. Farther frames are pulled in, so that their squares stay finite in float32.
FARTHEST = 1e12


class Units(NamedTuple):
    """A centre and a positive scale for each feature, in float64."""

    centre: Array
    scale: Array

    def standardise(self, frames: Array) -> Array:
        """`(n_frames, n_features)` to `(n_features, n_frames)` in these units, at the same precision."""
        points = np.empty(frames.shape[::-1], frames.dtype)
        _standardise(np.ascontiguousarray(frames), self.centre, 1 / self.scale, points)
        return points


def units_of(arrays: Iterable[Array], scale: Array | None = None) -> Units:
    """All frames' mean, and `scale` or else their deviation. A constant feature borrows the others'."""
    count = 0
    for frames in arrays:
        if count == 0:
            origin, sums = frames[0].astype(np.float64), np.zeros((2, frames.shape[1]))
        _add_powers(np.ascontiguousarray(frames), origin, sums[0], sums[1])
        count += len(frames)
    if not np.isfinite(sums).all():
        raise SeqkernError("The features are too large: their variance overflows.")
    shift = sums[0] / count
    variance = sums[1] / count - shift**2
    varies = variance > 0
    if not varies.all():
        variance[~varies] = variance[varies].mean() if varies.any() else np.mean(origin**2) or 1.0
    return Units(origin + shift, np.sqrt(variance) if scale is None else scale)


def monomial_count(n_features: int, full: bool) -> int:
    return 1 + n_features + (n_features * (n_features + 1) // 2 if full else n_features)


def monomials(points: Array, full: bool, dtype: np.dtype) -> Array:
    """Rows 1, x and x², or with `full` 1, x and the upper triangle of xxᵀ; one column a point."""
    terms = np.empty((monomial_count(len(points), full), points.shape[1]), dtype)
    _fill_monomials(points.astype(dtype, copy=False), full, terms)
    return terms


@njit(cache=True, nogil=True)
def _add_powers(frames: Array, origin: Array, first: Array, second: Array) -> None:
    for t in range(len(frames)):
        for i in range(len(origin)):
            shifted = frames[t, i] - origin[i]
            first[i] += shifted
            second[i] += shifted * shifted


@njit(cache=True, nogil=True)
def _standardise(frames: Array, centre: Array, gain: Array, points: Array) -> None:
    for start in range(0, len(frames), 64):
        tile = frames[start : start + 64]
        for i in range(len(centre)):
            row, shift, factor = points[i, start:], centre[i], gain[i]
            for t in range(len(tile)):
                row[t] = min(max((tile[t, i] - shift) * factor, -FARTHEST), FARTHEST)


@njit(cache=True, nogil=True)
def _fill_monomials(points: Array, full: bool, terms: Array) -> None:
    n_features, n_points = points.shape
    terms[0] = 1
    row = 1 + n_features
    for i in range(n_features):
        for t in range(n_points):
            terms[1 + i, t] = points[i, t]
        for j in range(i, n_features if full else i + 1):
            for t in range(n_points):
                terms[row, t] = points[i, t] * points[j, t]
            row += 1
