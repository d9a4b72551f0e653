"""A sequence at another number of frames."""

import numpy as np

from seqkern.core.records import Array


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
