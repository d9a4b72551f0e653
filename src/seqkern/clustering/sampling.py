"""Capped samples of frames."""

from collections.abc import Sequence

import numpy as np

from seqkern.core.records import Array


def sample_frames(
    arrays: Sequence[Array], limit: int | None, seed: int | np.random.Generator | None
) -> Array:
    """The sequences' frames end to end: all, or a random `limit` of them in order, without joining the rest."""
    offsets = np.cumsum([0, *map(len, arrays)])
    if limit is None or offsets[-1] <= limit:
        return np.concatenate(arrays)
    chosen = np.sort(np.random.default_rng(seed).choice(offsets[-1], limit, replace=False, shuffle=False))
    parts = np.split(chosen, np.searchsorted(chosen, offsets[1:-1]))
    return np.concatenate(
        [frames[rows - first] for frames, rows, first in zip(arrays, parts, offsets[:-1], strict=True)]
    )
