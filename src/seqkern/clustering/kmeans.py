"""Plain k-means, cheap on forty points and on a hundred thousand."""

import math

import numpy as np
from numba import njit

from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map

_BLOCK = 512
_BLOCKS_A_TASK = 16
# Seeding looks at this many points a cluster, or at `_SEEDING_FLOOR` points if that is more.
_SEEDING_SHARE = 16
_SEEDING_FLOOR = 1024


def kmeans(
    points: Array, n_clusters: int, *, max_iter: int = 50, seed: int | None = 0
) -> tuple[Array, Array]:
    """Lloyd's algorithm from greedy k-means++ seeds, until no point moves.

    Returns:
        Centres `(n_clusters, n_features)` in float64, and each point's nearest centre. A cluster that loses its
        points keeps its centre; with fewer distinct points than clusters, the spare centres repeat a point.
    """
    origin = points.mean(axis=0, dtype=np.float64)
    centred = shifted(points, origin)
    seeds = centred[seed_indices(centred, n_clusters, np.random.default_rng(seed))]
    centres, labels, _ = lloyd(centred, seeds, max_iter)
    return centres + origin, labels


def lloyd(points: Array, start: Array, max_iter: int) -> tuple[Array, Array, int]:
    """Centres, labels and the iterations run, from the centres `start`, for float32 points near the origin."""
    centres = start.astype(np.float64)
    sums, counts = np.zeros_like(centres), np.zeros(len(centres), dtype=np.int64)
    previous, labels = np.full(len(points), -1, dtype=np.int32), nearest_centres(points, centres)[0]
    n_iter = 0
    while n_iter < max_iter and _move_centres(points, previous, labels, sums, counts, centres):
        previous, labels = labels, nearest_centres(points, centres)[0]
        n_iter += 1
    return centres, labels.astype(np.int64), n_iter


def shifted(points: Array, origin: Array) -> Array:
    """`points - origin` in float32, subtracted before rounding so that a large mean costs no digits."""
    return np.subtract(points, origin, out=np.empty(points.shape, dtype=np.float32), casting="same_kind")


def seed_indices(points: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """Rows of float32 `points` that lie well apart, by greedy k-means++ on a sample."""
    size = min(len(points), max(_SEEDING_FLOOR, _SEEDING_SHARE * n_clusters))
    sample = rng.choice(len(points), size, replace=False)
    draws = rng.random((n_clusters, 2 + int(math.log(n_clusters))))
    return sample[_spread_seeds(np.ascontiguousarray(points[sample].T), draws)]


def nearest_centres(points: Array, centres: Array) -> tuple[Array, Array]:
    """Each float32 point's nearest centre, and half its squared distance less half the point's squared norm.

    Distances come from float32 inner products, so shift both arguments to near the origin first.
    """
    weights = np.ascontiguousarray(centres, dtype=np.float32)
    half_norms = 0.5 * np.einsum("kd,kd->k", weights, weights)
    labels, costs = np.zeros(len(points), dtype=np.int32), np.full(len(points), np.inf, dtype=np.float32)

    def assign(rows: slice) -> None:
        _assign(points[rows], weights, half_norms, labels[rows], costs[rows])

    list(thread_map(assign, blocks(len(points), _BLOCK * _BLOCKS_A_TASK)))
    return labels, costs


@njit(cache=True, nogil=True)
def _assign(points: Array, centres: Array, half_norms: Array, labels: Array, costs: Array) -> None:
    for start in range(0, len(points), _BLOCK):
        block = points[start : start + _BLOCK]
        best, lowest = labels[start : start + _BLOCK], costs[start : start + _BLOCK]
        for first in range(0, len(centres), _BLOCK // 2):
            # A row a centre, so that the search runs along points and vectorises.
            products = np.dot(centres[first : first + _BLOCK // 2], block.T)
            for k in range(len(products)):
                row, half_norm, label = products[k], half_norms[first + k], np.int32(first + k)
                for i in range(len(row)):
                    cost, so_far = half_norm - row[i], lowest[i]
                    best[i] = label if cost < so_far else best[i]
                    lowest[i] = min(cost, so_far)


@njit(cache=True, nogil=True)
def _move_centres(
    points: Array, previous: Array, labels: Array, sums: Array, counts: Array, centres: Array
) -> int:
    """Update the running sums for the points that changed cluster, and count those points."""
    moved = 0
    for i in range(len(points)):
        old, new = previous[i], labels[i]
        if old == new:
            continue
        moved += 1
        counts[new] += 1
        for d in range(points.shape[1]):
            sums[new, d] += points[i, d]
        if old >= 0:
            counts[old] -= 1
            for d in range(points.shape[1]):
                sums[old, d] -= points[i, d]
    for k in range(len(centres)):
        if counts[k]:
            for d in range(points.shape[1]):
                centres[k, d] = sums[k, d] / counts[k]
    return moved


@njit(cache=True, nogil=True)
def _spread_seeds(columns: Array, draws: Array) -> Array:
    """For each row of uniform `draws`, the best of that many candidates. `columns` holds a point a column."""
    n_features, n_points = columns.shape
    seeds = np.zeros(len(draws), dtype=np.int64)
    distances = np.full((3, n_points), np.inf, dtype=np.float32)
    nearest, trial, kept = distances[0], distances[1], distances[2]
    total = 0.0
    for k in range(len(draws)):
        lowest = np.inf
        for draw in draws[k]:
            candidate, remaining = 0, draw * total
            while candidate < n_points - 1 and remaining >= nearest[candidate]:
                remaining -= nearest[candidate]
                candidate += 1
            trial[:] = 0
            for d in range(n_features):
                row, value = columns[d], columns[d, candidate]
                for i in range(n_points):
                    trial[i] += (row[i] - value) * (row[i] - value)
            cost = 0.0
            for i in range(n_points):
                trial[i] = min(trial[i], nearest[i])
                cost += float(trial[i])
            if cost < lowest:
                lowest, seeds[k] = cost, candidate
                trial, kept = kept, trial
        total = lowest
        nearest, kept = kept, nearest
    return seeds
