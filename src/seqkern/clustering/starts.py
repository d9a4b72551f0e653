"""Starting centres for kernel k-means, found among float32 points in an explicit copy of the feature space."""

import numpy as np

from seqkern.clustering.kmeans import kmeans, lloyd, nearest_centres, seed_indices
from seqkern.clustering.sampling import sample_frames
from seqkern.core.records import Array

_SEARCH_POINTS = 1024
_SEARCH_POINTS_A_CLUSTER = 32
_RESTARTS = 3
_SEARCH_ITERATIONS = 20
_ANNEALING_POINTS = 16384
_COOLING = np.geomspace(1, 1e-3, 40)


def searched_centres(points: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """The best outcome, on a sample, of a few k-means++ starts and a spectral one.

    The spectral start finds shapes, such as rings, that seeds at single points seldom grow into.
    """
    sample = sample_frames([points], max(_SEARCH_POINTS, _SEARCH_POINTS_A_CLUSTER * n_clusters), rng)
    starts = [sample[seed_indices(sample, n_clusters, rng)] for _ in range(_RESTARTS)]
    starts.append(_spectral_centres(sample, n_clusters, rng))
    outcomes = [lloyd(sample, start, _SEARCH_ITERATIONS)[0] for start in starts]
    return min(outcomes, key=lambda centres: nearest_centres(sample, centres)[1].sum(dtype=np.float64))


def annealed_centres(points: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """Girolami's method: memberships `exp(-squared distance / temperature)`, cooled until they are hard."""
    sample = sample_frames([points], _ANNEALING_POINTS, rng)
    origin = sample.mean(axis=0)
    sample -= origin
    centres = sample[seed_indices(sample, n_clusters, rng)]
    # Above twice the largest variance all centres would merge into one.
    hottest = float(np.linalg.eigvalsh(sample.T @ sample)[-1]) / len(sample)
    for temperature in (hottest * _COOLING).tolist() if hottest > 0 else []:
        closeness = centres @ sample.T - 0.5 * np.einsum("kd,kd->k", centres, centres)[:, None]
        closeness -= closeness.max(axis=0)
        memberships = np.exp(np.maximum(closeness * (2 / temperature), -30))
        memberships /= memberships.sum(axis=0)
        centres = memberships @ sample / memberships.sum(axis=1, keepdims=True)
    return centres + origin


def _spectral_centres(points: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """The means of the groups that spectral clustering (Ng, Jordan and Weiss) finds in `points @ points.T`."""
    degrees = np.abs(points @ points.sum(axis=0))
    scaled = points / np.sqrt(degrees + 1e-6 * (degrees.max() or 1))[:, None]
    leading = scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, -n_clusters:]
    directions = leading / (np.linalg.norm(leading, axis=1, keepdims=True) + 1e-30)
    labels = kmeans(directions, n_clusters, max_iter=_SEARCH_ITERATIONS, seed=int(rng.integers(2**32)))[1]
    members = (labels == np.arange(n_clusters)[:, None]).astype(np.float32)
    return members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
