"""Kernel k-means and plain k-means on EmoDB's frames."""

from typing import Any

import numpy as np
import sklearn.cluster
import tslearn.clustering

from benchmarks.case import Case, Contest, Size
from benchmarks.inputs import emodb_frames
from seqkern.clustering.kernel_kmeans import KernelKMeans
from seqkern.clustering.kmeans import kmeans
from seqkern.core.records import Array

ITERATIONS = 20
PAPER_GAMMA = 1 / 500


def kernel_kmeans(size: Size) -> Contest:
    """Both sides start from the same random labels and use tslearn's rule, so they take the same steps."""
    points = np.concatenate(emodb_frames())[: 1000 if size == "small" else 12_000]
    ours = KernelKMeans(8, gamma=PAPER_GAMMA, init="random", assignment="mean-kernel", max_iter=ITERATIONS)
    theirs = tslearn.clustering.KernelKMeans(
        8, kernel="rbf", kernel_params={"gamma": PAPER_GAMMA}, max_iter=ITERATIONS, tol=0, random_state=0
    )

    def check(our_labels: Array, their_labels: Array) -> None:
        assert (our_labels == their_labels).mean() > 0.995

    return Contest(lambda: ours.fit(points).labels_, lambda: theirs.fit(points[:, :, None]).labels_, check)


def plain_kmeans(size: Size) -> Contest:
    """Small: 3 clusters in each of 100 recordings. Large: 128 clusters in 100,000 frames."""
    sets, n_clusters = (
        (emodb_frames()[:100], 3) if size == "small" else ([np.concatenate(emodb_frames())[:100_000]], 128)
    )
    peer = sklearn.cluster.KMeans(n_clusters, n_init=1, max_iter=ITERATIONS, tol=0, random_state=0)

    def check(ours: Any, their_inertias: list[float]) -> None:
        inertia = sum(
            ((points - centres[labels]) ** 2).sum()
            for points, (centres, labels) in zip(sets, ours, strict=True)
        )
        np.testing.assert_allclose(inertia, sum(their_inertias), rtol=0.02)

    return Contest(
        lambda: [kmeans(points, n_clusters, max_iter=ITERATIONS, seed=0) for points in sets],
        lambda: [peer.fit(points).inertia_ for points in sets],
        check,
        flops=2 * (ITERATIONS + 1) * n_clusters * sets[0].size if size == "large" else None,
    )


CASES = [
    Case("Kernel k-means", "tslearn", 25, kernel_kmeans),
    Case("k-means", "scikit-learn", None, plain_kmeans),
]
