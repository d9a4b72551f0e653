"""Mixing channels down to one, so that those in opposite phase add up and don't cancel."""

from collections.abc import Iterable

import numpy as np

from seqkern.core.records import Array

# A channel whose correlation with the loudest one is below this was wired the other way round.
_OPPOSITE = -0.5


def polarity(blocks: Iterable[Array]) -> Array:
    """1 or -1 for each channel of a recording's `(n_samples, n_channels)` blocks. The first has 1."""
    with np.errstate(all="ignore"):
        centred = (block.T - block.T.mean(axis=1, keepdims=True) for block in blocks)
        products = np.atleast_2d(sum(block @ block.T for block in centred)).astype(float)
        power = products.diagonal()
        opposite = products[power.argmax()] < _OPPOSITE * np.sqrt(power * power.max())
    return np.where(opposite == opposite[0], 1, -1).astype(np.float32)


def mixed(block: Array, signs: Array) -> Array:
    if block.shape[1] == 1:
        return block[:, 0]
    return (block * signs if signs.min() < 0 else block).mean(axis=1)
