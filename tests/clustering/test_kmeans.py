import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from seqkern.clustering.kmeans import kmeans, lloyd, nearest_centres
from seqkern.clustering.sampling import sample_frames

CLOUD = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)


@pytest.mark.parametrize("max_iter", [1, 100])
def test_lloyd_takes_scikit_learns_steps(max_iter):
    centres, labels, _ = lloyd(CLOUD, CLOUD[:5], max_iter)
    peer = KMeans(5, init=CLOUD[:5], n_init=1, max_iter=max_iter, tol=0).fit(CLOUD)
    np.testing.assert_array_equal(labels, peer.labels_)
    np.testing.assert_allclose(centres, peer.cluster_centers_, atol=1e-5)


@pytest.mark.parametrize(("scale", "mean"), [(1, 0), (1e-6, 0), (1, 1e6)])
def test_finds_blobs_in_any_units(scale, mean):
    points, truth = make_blobs(150, 4, centers=6, cluster_std=0.3, random_state=0)
    points = (scale * points + mean).astype(np.float32)
    centres, labels = kmeans(points, 6, seed=0)
    assert adjusted_rand_score(truth, labels) == 1
    np.testing.assert_allclose(
        centres[0], points[labels == 0].mean(axis=0, dtype=np.float64), atol=1e-5 * scale, rtol=0
    )


@pytest.mark.parametrize("n_points", [1, 2, 12])
def test_fewer_distinct_points_than_clusters(n_points):
    points = np.resize(CLOUD[:3], (n_points, 3))
    centres, labels = kmeans(points, 5, seed=0)
    assert centres.shape == (5, 3)
    assert np.isfinite(centres).all()
    np.testing.assert_allclose(centres[labels], points, atol=1e-6)


def test_nearest_centres_across_blocks():
    rng = np.random.default_rng(0)
    points, centres = rng.normal(size=(520, 3)).astype(np.float32), rng.normal(size=(260, 3))
    expected = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(nearest_centres(points, centres)[0], expected)


def test_one_thread_and_two_give_the_same_bits():
    points = np.random.default_rng(0).normal(size=(9000, 3))
    with threadpool_limits(1):
        expected = kmeans(points, 3, max_iter=3, seed=1)[0]
    with threadpool_limits(2):
        np.testing.assert_array_equal(kmeans(points, 3, max_iter=3, seed=1)[0], expected)


def test_a_sample_holds_distinct_frames_from_all_over():
    arrays = np.split(np.arange(1000)[:, None], [1, 300, 700])
    sample = sample_frames(arrays, 200, 0)[:, 0]
    assert len(set(sample)) == 200
    assert sample.mean() == pytest.approx(500, abs=60)
    np.testing.assert_array_equal(sample_frames(arrays, 1000, 0)[:, 0], np.arange(1000))
