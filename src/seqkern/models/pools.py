"""Averaging the sequences of one pool, such as a person."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from seqkern.core.records import Array


@dataclass(frozen=True)
class Pools:
    """Each row's pool as a number, in order of first appearance. `firsts` has a row of each, and `sizes` how many."""

    numbers: Array
    firsts: Array
    sizes: Array

    @classmethod
    def of(cls, names: Array) -> Self:
        firsts, numbers = np.unique(names, return_index=True, return_inverse=True)[1:]
        numbers = firsts.argsort().argsort()[numbers]
        return cls(numbers, np.sort(firsts), np.bincount(numbers))

    def mean(self, values: Array, weights: Array | None = None) -> Array:
        """Each pool's mean of the rows of a matrix."""
        weights = np.ones(len(values)) if weights is None else weights
        sums = np.zeros((len(self.sizes), values.shape[1]))
        np.add.at(sums, self.numbers, weights[:, None] * values)
        return sums / np.bincount(self.numbers, weights)[:, None]

    @property
    def usual_size(self) -> float:
        return float(1 / np.mean(1 / self.sizes))


def singleness(sizes: Array, usual_size: float) -> Array:
    """A column that is 1 for one sequence and 0 for a pool of the usual size, falling as the noise in a mean does."""
    return np.clip((usual_size / sizes - 1) / max(usual_size - 1, 1e-9), 0, 1)[:, None]


def for_sizes(single: Array | float, pooled: Array | float, sizes: Array, usual_size: float) -> Array:
    """A row for each pool: `single` for one sequence, `pooled` for the usual size, and a blend between them."""
    return pooled + singleness(sizes, usual_size) * (single - pooled)


def speaker_pools(speakers: Array, targets: Array | None = None) -> Pools:
    """Each speaker's sequences of one class, to learn what pooling does. Those with no speaker stand alone."""
    if len(set(speakers)) < 2:
        return Pools.of(np.arange(len(speakers)))
    numbers = np.where(speakers == "", -1 - np.arange(len(speakers)), Pools.of(speakers).numbers)
    return Pools.of(numbers if targets is None else numbers * (targets.max() + 2) + targets + 1)
