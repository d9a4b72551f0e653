import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from seqkern.clustering.kernel_kmeans import KernelKMeans

CLOUD = np.random.default_rng(0).normal(size=(120, 3))
BLOBS, TRUTH = make_blobs(120, 3, centers=4, cluster_std=0.3, random_state=0)


def means_and_norms(gram, labels):
    weights = np.eye(labels.max() + 1)[labels].T / np.bincount(labels)[:, None]
    return weights @ gram, np.diag(weights @ gram @ weights.T)


@parametrize_with_checks([KernelKMeans(3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("max_exact", [1000, 0])
def test_the_linear_kernel_gives_k_means(max_exact):
    start = np.random.RandomState(0).randint(4, size=len(CLOUD))
    peer = KMeans(4, init=[CLOUD[start == k].mean(axis=0) for k in range(4)], n_init=1, tol=0).fit(CLOUD)
    model = KernelKMeans(4, kernel="linear", init="random", max_exact=max_exact, random_state=0).fit(CLOUD)
    np.testing.assert_array_equal(model.labels_, peer.labels_)
    np.testing.assert_array_equal(model.predict(CLOUD + 0.3), peer.predict(CLOUD + 0.3))
    assert model.inertia_ == pytest.approx(peer.inertia_, rel=1e-4)


@pytest.mark.parametrize("assignment", ["nearest", "mean-kernel"])
def test_steps_match_the_full_gram_matrix(assignment):
    gram, labels = rbf_kernel(CLOUD, gamma=0.5), np.random.RandomState(1).randint(3, size=len(CLOUD))
    for _ in range(4):
        means, norms = means_and_norms(gram, labels)
        labels = (means - (assignment == "nearest") * norms[:, None] / 2).argmax(axis=0)
    model = KernelKMeans(3, gamma=0.5, init="random", assignment=assignment, max_iter=4, random_state=1)
    np.testing.assert_array_equal(model.fit(CLOUD).labels_, labels)
    np.testing.assert_allclose(model.centre_norms_, means_and_norms(gram, labels)[1], rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("settings", [{}, {"init": "anneal"}, {"max_exact": 0, "n_landmarks": 60}])
def test_separates_rings(settings, seed):
    points, rings = make_circles(200, factor=0.25, noise=0.04, random_state=seed)
    labels = KernelKMeans(2, gamma=4, random_state=seed, **settings).fit_predict(points)
    assert adjusted_rand_score(rings, labels) == 1


def test_inertia_never_rises():
    inertias = [KernelKMeans(5, init="random", max_iter=n).fit(CLOUD).inertia_ for n in range(1, 7)]
    assert (np.diff(inertias) <= 1e-4).all()
    assert inertias[-1] < inertias[0]


@pytest.mark.parametrize("init", ["search", "anneal"])
@pytest.mark.parametrize(("scale", "mean"), [(1e-6, 0), (1, 1e6)])
def test_defaults_do_not_depend_on_units_or_a_constant_feature(scale, mean, init):
    points = (scale * np.column_stack([BLOBS, np.ones(len(BLOBS))]) + mean).astype(np.float32)
    assert adjusted_rand_score(TRUTH, KernelKMeans(4, init=init).fit_predict(points)) == 1


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial", "linear"])
@pytest.mark.parametrize(
    "settings", [{}, {"init": "anneal"}, {"max_exact": 0}, {"assignment": "mean-kernel"}]
)
@pytest.mark.parametrize("n_distinct", [1, 3])
def test_more_clusters_than_distinct_points(kernel, settings, n_distinct):
    points = np.resize(np.eye(3)[:n_distinct], (12, 3))
    model = KernelKMeans(5, kernel=kernel, **settings).fit(points)
    assert adjusted_rand_score(np.arange(12) % n_distinct, model.labels_) == 1
    assert model.inertia_ == pytest.approx(0, abs=1e-4)
    assert set(model.predict(CLOUD)) <= set(model.labels_)


def test_a_memory_budget_learns_from_a_sample_and_labels_every_point():
    model = KernelKMeans(4, max_exact=0, n_landmarks=30, memory_mb=0.007).fit(BLOBS)
    assert len(model.members_) == 30
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert model.inertia_ == pytest.approx(KernelKMeans(4).fit(BLOBS).inertia_, rel=0.1)


def test_central_members_have_the_largest_mean_kernel_values():
    model = KernelKMeans(3, gamma=0.5).fit(CLOUD)
    means = means_and_norms(rbf_kernel(CLOUD, gamma=0.5), model.labels_)[0]
    expected = [np.argsort(-means[k] * (model.labels_ == k))[:4] for k in range(3)]
    np.testing.assert_array_equal(model.central_members(4), np.concatenate(expected))


@pytest.mark.parametrize("init", ["search", "anneal"])
def test_one_thread_and_two_give_the_same_bits(init):
    points, norms = np.random.default_rng(0).normal(size=(1100, 8)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            norms.append(KernelKMeans(3, init=init, max_iter=3).fit(points).centre_norms_)
    np.testing.assert_array_equal(*norms)
