import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import Ridge

from seqkern.classifiers.kernel_ridge import solve_exactly, solve_iteratively
from seqkern.classifiers.kernel_sum import KernelSumSVM
from seqkern.core.errors import SeqkernError


def views(sizes, spread=3.0):
    signal, y = make_blobs(sizes, n_features=120, cluster_std=spread, random_state=0)
    noise = 1000 * np.random.default_rng(0).normal(size=(len(y), 40))
    return [{"signal": a, "noise": b} for a, b in zip(signal, noise, strict=True)], y


def test_scores_are_weighted_ridge_regression_on_the_scaled_views():
    X, y = views([30, 10, 5])
    columns = [np.full((45, 1), 0.5)]
    for name in X[0]:
        centred = np.array([item[name] for item in X]) - np.mean([item[name] for item in X], axis=0)
        scale = centred.std(axis=0) * np.sqrt(40) if name == "noise" else np.sqrt(centred.var(axis=0).sum())
        columns.append(centred / scale / np.sqrt(2))
    ridge = Ridge(1 / 4, fit_intercept=False).fit(
        np.hstack(columns), np.eye(3)[y] - 1 / 3, 15 / np.bincount(y)[y]
    )
    ours = KernelSumSVM(4.0, view_weights=1.0, standardize=["noise"], bound=None).fit(X, y)
    np.testing.assert_allclose(ours.class_scores(X), ridge.predict(np.hstack(columns)), atol=1e-4)


def test_a_view_of_noise_gets_little_weight():
    X, y = views([100, 100, 100], spread=25)
    assert KernelSumSVM().fit(X, y).chosen_["weights"]["noise"] < 0.25


def test_conjugate_gradients_reach_the_exact_solution():
    rng = np.random.default_rng(0)
    rows, goals, penalties = rng.normal(size=(50, 20)), rng.normal(size=(50, 3)), rng.uniform(1, 5, 50)
    blocks = np.split(rows.astype(np.float32), [7, 30])
    expected = np.linalg.solve(rows @ rows.T + 1 + np.diag(1 / penalties), goals)
    np.testing.assert_allclose(
        solve_exactly(np.vstack(blocks) @ np.vstack(blocks).T, goals, penalties), expected, atol=1e-3
    )
    # The rows are rounded to bytes, which keeps two digits.
    assert np.linalg.norm(solve_iteratively(blocks, goals, penalties) - expected) < 0.02 * np.linalg.norm(
        expected
    )


def test_past_the_gram_limit_every_example_still_counts():
    X, y = views([150, 150], spread=30)
    exact, large = (KernelSumSVM(4.0, view_weights=1.0, max_exact=n).fit(X, y) for n in (300, 100))
    np.testing.assert_allclose(large.class_scores(X), exact.class_scores(X), atol=0.05)


@pytest.mark.parametrize("sizes", [[1, 1], [1, 20, 20], [200, 4], [2] * 100])
def test_awkward_class_sizes(sizes):
    X, y = views(sizes, spread=0.1)
    vectors = [item["signal"] for item in X]
    assert KernelSumSVM().fit(vectors, y).predict(np.array(vectors) + 0.01).tolist() == y.tolist()


def test_a_missing_view_is_named():
    X, y = views([5, 5])
    with pytest.raises(SeqkernError, match="'noise'"):
        KernelSumSVM().fit(X, y).predict([{"signal": X[0]["signal"]}])
