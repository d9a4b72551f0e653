"""k-means in a kernel's feature space."""

from dataclasses import KW_ONLY
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy.sparse import csc_array, csr_array
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from seqkern.clustering.kmeans import lloyd
from seqkern.clustering.sampling import sample_frames
from seqkern.clustering.starts import annealed_centres, searched_centres
from seqkern.core.base import Estimator
from seqkern.core.parameters import Count, Positive, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.kernels.frames import FrameKernel, KernelName, default_gamma

Assignment: TypeAlias = Literal["nearest", "mean-kernel"]

_BLOCK = 16384
_EMBEDDING_BLOCK = 1024
_LEAST_LANDMARKS = 64
# Directions weaker than this, against the strongest, are float32 rounding.
_RANK_TOLERANCE = 1e-6


@with_init
class KernelKMeans(ClusterMixin, Estimator):
    """Kernel k-means on the rows of a plain array, without ever holding the Gram matrix.

    Up to `max_exact` points it is exact: every cluster's kernel sums are kept for every point, and updated
    for the points that moved. Past that, clusters live in the span of `n_landmarks` points, by Nyström's
    method.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters. With fewer distinct points than this, some stay empty.
    kernel : {"gaussian", "polynomial", "linear"}, default="gaussian"
        The kernel between points. The polynomial one is (x·y + 1) to the power `degree`, normalised.
    gamma : float, optional
        The width of the Gaussian kernel exp(-gamma ‖x - y‖²). By default it comes from the data's spread.
    degree : int, default=2
        The degree of the polynomial kernel.
    init : {"search", "anneal", "random"}, default="search"
        Where the hard iterations start: from the best of several tries on a sample, from soft memberships
        annealed until hard (Girolami's method), or from random labels. The first two run on landmarks.
    assignment : {"nearest", "mean-kernel"}, default="nearest"
        Send a point to the nearest centre, or to the largest mean kernel value. The latter leaves out the
        centre's own norm, and so favours tight clusters. On landmarks it decides the final labels only.
    max_iter : int, default=100
        The most hard iterations. They end sooner if no point moves.
    max_exact : int, default=20000
        The most points to cluster exactly, at a cost in time that grows with their square.
    n_landmarks : int, default=256
        The rank of the approximation.
    memory_mb : float, default=256
        The memory for points mapped onto the landmarks, in MB. Centres are learned from a sample that
        fits.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    labels_ : array of shape (n_points,)
        Each training point's cluster.
    members_ : array of shape (n_members, n_features)
        The points of which centres are made: all of them, or the landmarks.
    weights_ : sparse array of shape (n_clusters, n_members)
        Centre k is the sum of weights_[k, j] φ(members_[j]).
    centre_norms_ : array of shape (n_clusters,)
        The centres' squared norms, infinite for an empty cluster.
    inertia_ : float
        The sum of squared feature-space distances from the points to their centres.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> points = np.array([[0.0], [0.1], [5.0], [5.1]])
    >>> labels = seqkern.KernelKMeans(2).fit_predict(points)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """

    n_clusters: Count = 8
    _: KW_ONLY
    kernel: KernelName = "gaussian"
    gamma: Positive | None = None
    degree: Count = 2
    init: Literal["search", "anneal", "random"] = "search"
    assignment: Assignment = "nearest"
    max_iter: Count = 100
    max_exact: Whole = 20_000
    n_landmarks: Count = 256
    memory_mb: Positive = 256
    random_state: Seed = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the points.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.
        y : ignored
            It is there because scikit-learn passes it.

        Returns
        -------
        self
        """
        check_parameters(self)
        points = validate_data(self, X, dtype=[np.float64, np.float32], order="C")
        self.origin_ = points.mean(axis=0, dtype=np.float64)
        self.gamma_ = self.gamma or default_gamma(points)
        self.exact_ = len(points) <= self.max_exact
        if self.exact_ and self.init == "random":
            self._fit_exactly(points, self._random_labels(len(points)))
            return self
        self._fit_on_landmarks(points)
        labels, distances = self._assign(points, "nearest" if self.exact_ else self.assignment)
        if self.exact_:
            self._fit_exactly(points, labels)
        else:
            self.labels_, self.inertia_ = labels, float(distances.sum())
        return self

    def predict(self, X: Any) -> Array:
        """Give each point's cluster.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.

        Returns
        -------
        array of shape (n_rows,)
        """
        check_is_fitted(self)
        points = validate_data(self, X, dtype=[np.float64, np.float32], order="C", reset=False)
        return self._assign(points, self.assignment)[0]

    @property
    def frame_kernel(self) -> FrameKernel:
        """The fitted kernel between points."""
        return FrameKernel(self.kernel, self.origin_, self.gamma_, self.degree)

    def central_members(self, n_members: int) -> Array:
        """Find each cluster's points with the largest mean kernel value. It needs an exact fit.

        Parameters
        ----------
        n_members : int
            How many to take from each cluster.

        Returns
        -------
        array
            Their indices among the training points.
        """
        order = np.lexsort((-self.centrality_, self.labels_))
        ranks = np.arange(len(order)) - np.searchsorted(self.labels_[order], self.labels_[order])
        return order[ranks < n_members]

    def _random_labels(self, n_points: int) -> Array:
        return np.random.RandomState(self._seed).randint(self.n_clusters, size=n_points)

    def _assign(self, points: Array, assignment: Assignment) -> tuple[Array, Array]:
        """Each point's cluster, and its squared distance from that centre."""
        kernel, weights = self.frame_kernel, self.weights_.tocsc()
        labels, distances = np.empty(len(points), dtype=np.int64), np.empty(len(points))
        for some in blocks(len(points), _BLOCK):
            means = kernel.weighted_sums(weights, self.members_, points[some])
            labels[some] = best = best_clusters(means, self.centre_norms_, assignment)
            distances[some] = kernel.diagonal(points[some]) - 2 * _own(means, best) + self.centre_norms_[best]
        return labels, distances

    def _fit_on_landmarks(self, points: Array) -> None:
        rng, kernel = np.random.default_rng(self._seed), self.frame_kernel
        affordable = max(int(self.memory_mb * 2**20 / (4 * self.n_landmarks)), self.n_landmarks)
        sample = sample_frames([points], affordable, rng)
        # An exact fit takes only its start from the landmarks, and on few points that should stay cheap.
        enough = (
            max(_LEAST_LANDMARKS, 4 * self.n_clusters, len(points) // 4) if self.exact_ else self.n_landmarks
        )
        self.members_ = sample_frames([sample], min(enough, self.n_landmarks), rng)
        with one_blas_thread():
            strengths, directions = np.linalg.eigh(
                kernel.gram(self.members_, self.members_).astype(np.float64)
            )
        kept = strengths >= _RANK_TOLERANCE * strengths[-1]
        whitening = (directions[:, kept] / np.sqrt(strengths[kept] if strengths[-1] > 0 else 1)).astype(
            np.float32
        )
        embedded = np.empty((len(sample), whitening.shape[1]), dtype=np.float32)

        def embed(some: slice) -> None:
            np.matmul(kernel.gram(sample[some], self.members_), whitening, out=embedded[some])

        list(thread_map(embed, blocks(len(sample), _EMBEDDING_BLOCK)))
        with one_blas_thread():
            start = self._starting_centres(embedded, rng)
        centres, labels, self.n_iter_ = lloyd(embedded, start, self.max_iter)
        self.weights_ = csr_array(np.einsum("kr,mr->km", centres, whitening))
        sizes = np.bincount(labels, minlength=self.n_clusters)
        self.centre_norms_ = np.where(sizes > 0, np.einsum("kr,kr->k", centres, centres), np.inf)

    def _starting_centres(self, embedded: Array, rng: np.random.Generator) -> Array:
        if self.init == "random":
            return averaging_weights(self._random_labels(len(embedded)), self.n_clusters) @ embedded
        return (annealed_centres if self.init == "anneal" else searched_centres)(
            embedded, self.n_clusters, rng
        )

    def _fit_exactly(self, points: Array, labels: Array) -> None:
        kernel = self.frame_kernel
        sums = kernel.weighted_sums(_indicators(labels, self.n_clusters), points, points)
        means, norms = _means_and_norms(sums, labels)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            previous, labels = labels, best_clusters(means, norms, self.assignment)
            moved = np.flatnonzero(labels != previous)
            if len(moved) == 0:
                break
            changes = _indicators(labels[moved], self.n_clusters) - _indicators(
                previous[moved], self.n_clusters
            )
            sums += kernel.weighted_sums(changes, points[moved], points)
            means, norms = _means_and_norms(sums, labels)
        self.labels_, self.members_, self.centre_norms_ = labels, points.copy(), norms
        self.weights_ = averaging_weights(labels, self.n_clusters).tocsr()
        self.centrality_ = _own(means, labels)
        self.inertia_ = float(kernel.diagonal(points).sum() - self.centrality_.sum())


def best_clusters(means: Array, centre_norms: Array, assignment: Assignment) -> Array:
    """Each point's cluster, from its mean kernel values `(n_clusters, n_points)`. Never an empty cluster."""
    penalties = centre_norms / 2 if assignment == "nearest" else np.where(np.isinf(centre_norms), np.inf, 0)
    return (means - penalties[:, None]).argmax(axis=0)


def averaging_weights(labels: Array, n_clusters: int) -> csc_array:
    """`(n_clusters, n_points)`: multiplying by it takes each cluster's mean."""
    weights = _indicators(labels, n_clusters)
    weights.data /= np.bincount(labels)[labels]
    return weights


def centre_norms(means: Array, labels: Array) -> Array:
    """The centres' squared norms, from their own members' mean kernel values; infinite with no members."""
    sizes = np.bincount(labels, minlength=len(means))
    totals = np.bincount(labels, _own(means, labels), minlength=len(means))
    return np.divide(totals, sizes, out=np.full(len(means), np.inf), where=sizes > 0)


def _indicators(labels: Array, n_clusters: int) -> csc_array:
    columns = np.arange(len(labels) + 1, dtype=np.int32)
    return csc_array(
        (np.ones(len(labels)), labels.astype(np.int32), columns), shape=(n_clusters, len(labels))
    )


def _means_and_norms(sums: Array, labels: Array) -> tuple[Array, Array]:
    means = sums / np.maximum(np.bincount(labels, minlength=len(sums)), 1)[:, None]
    return means, centre_norms(means, labels)


def _own(per_cluster: Array, labels: Array) -> Array:
    return per_cluster[labels, np.arange(len(labels))]
