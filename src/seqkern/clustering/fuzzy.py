"""Fuzzy c-means (Bezdek 1981)."""

import numpy as np

from seqkern.clustering.kmeans import kmeans
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array


def fuzzy_c_means(
    points: Array, n_clusters: int, *, fuzziness: float = 2.0, max_iter: int = 10, seed: int | None = 0
) -> tuple[Array, Array]:
    """Centres `(n_clusters, n_features)` and memberships `(n_points, n_clusters)`, whose rows sum to one.

    `fuzziness` is the exponent on the memberships: near 1 they are hard, and larger values blur them.
    The first centres are those after one step of k-means.
    """
    if fuzziness <= 1:
        raise SeqkernError(f"fuzziness={fuzziness}: it must be above 1.")
    origin = points.mean(axis=0, dtype=np.float64)
    centred = points - origin
    centres = kmeans(points, n_clusters, max_iter=1, seed=seed)[0] - origin
    for _ in range(max_iter):
        weights = _memberships(centred, centres, fuzziness) ** fuzziness
        totals = weights.sum(axis=0)[:, None]
        np.divide(weights.T @ centred, totals, out=centres, where=totals > 0)
    return centres + origin, _memberships(centred, centres, fuzziness)


def _memberships(points: Array, centres: Array, fuzziness: float) -> Array:
    distances = (points**2).sum(axis=1, keepdims=True) + (centres**2).sum(axis=1) - points @ (2 * centres.T)
    np.maximum(distances, np.finfo(np.float64).tiny, out=distances)
    closeness = (distances.min(axis=1, keepdims=True) / distances) ** (1 / (fuzziness - 1))
    return closeness / closeness.sum(axis=1, keepdims=True)
