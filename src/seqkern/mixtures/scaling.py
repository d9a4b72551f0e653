"""Frames as the Gaussian computations want them: centred, scaled, one column a frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array

# In standard deviations. Farther frames are pulled in, so that their squares stay finite in float32.
FARTHEST = 1e12


class Scaling(NamedTuple):
    """A centre and a positive scale for each feature, in float64."""

    centre: Array
    scale: Array

    def standardise(self, frames: Array) -> Array:
        """`(n_frames, n_features)` to `(n_features, n_frames)` in these units, at the same precision."""
        if not frames.shape[1] == len(self.centre) == len(self.scale):
            raise ValueError("The frames, their centre and their scale must have one length.")
        points = np.empty(frames.shape[::-1], frames.dtype)
        _standardise(np.ascontiguousarray(frames), self.centre, 1 / self.scale, points)
        return points


def scaling_of(arrays: Iterable[Array], scale: Array | None = None) -> Scaling:
    """All frames' mean, and `scale` or else their deviation. A constant feature borrows the others'."""
    count = 0
    for frames in arrays:
        if count == 0:
            origin, sums = frames[0].astype(np.float64), np.zeros((2, frames.shape[1]))
        _add_powers(np.ascontiguousarray(frames), origin, sums[0], sums[1])
        count += len(frames)
    if not np.isfinite(sums).all():
        raise SeqkernError("The features are too large: their variance overflows.")
    if scale is not None:
        scale = np.asarray(scale)
        if scale.shape != origin.shape or not ((scale > 0) & (scale < np.inf)).all():
            raise SeqkernError(f"scale needs a positive number for each of the {len(origin)} features.")
    shift = sums[0] / count
    variance = sums[1] / count - shift**2
    varies = variance > 0
    if not varies.all():
        variance[~varies] = variance[varies].mean() if varies.any() else np.mean(origin**2) or 1.0
    return Scaling(origin + shift, np.sqrt(variance) if scale is None else scale)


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
