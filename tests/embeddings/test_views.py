import numpy as np
import pytest
from scipy.linalg import logm
from scipy.special import logsumexp
from scipy.stats import norm

from seqkern.embeddings.fisher import fisher_vectors
from seqkern.embeddings.summaries import contour_statistics, log_moments, relative_time
from seqkern.embeddings.views import Views
from seqkern.mixtures.density import Mixture


def small_views():
    return Views(n_subspaces=3, n_features=4, n_components=4)


def walks(n=12):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(length, 3)).cumsum(axis=0) for length in rng.integers(1, 30, n)]


@pytest.mark.parametrize("length", [20, 32, 700])
def test_fisher_vectors_are_the_normalised_numerical_gradient(length):
    rng = np.random.default_rng(0)
    frames, weights = rng.normal(size=(length, 3)), np.array([0.3, 0.7])
    parameters = np.hstack([rng.normal(size=(2, 3)), rng.uniform(0.7, 1.5, (2, 3))])

    def log_likelihood(p):
        return logsumexp(
            norm.logpdf(frames[:, None], p[:, :3], p[:, 3:]).sum(axis=2), axis=1, b=weights
        ).sum()

    steps = 1e-6 * np.eye(12).reshape(12, 2, 6)
    gradient = np.reshape(
        [log_likelihood(parameters + s) - log_likelihood(parameters - s) for s in steps], (2, 6)
    )
    deviations = parameters[:, 3:]
    gradient *= np.hstack([deviations, deviations / np.sqrt(2)]) / np.sqrt(weights)[:, None] / 2e-6
    expected = (
        np.sign(gradient) * np.abs(gradient) ** 0.5 / np.abs(gradient).sum(axis=1, keepdims=True) ** 0.25
    )
    mixture = Mixture(weights, parameters[:, :3], deviations**2)
    padded = np.vstack([rng.normal(size=(3, 3)), frames])
    [_, ours] = fisher_vectors(mixture, np.ascontiguousarray(padded.T), np.array([0, 3, 3 + length]))
    np.testing.assert_allclose(ours, expected.ravel() / np.linalg.norm(expected), atol=1e-4)


def test_log_moments_keep_the_inner_product_of_the_matrix_logarithms():
    pair = np.random.default_rng(0).normal(size=(2, 9, 3))
    points = np.concatenate([pair, np.ones((2, 9, 1))], axis=2)
    first, second = (logm(p.T @ p / 9 + 0.1 * np.eye(4)) for p in points)
    assert np.dot(*log_moments(pair, 0.1)) == pytest.approx(np.sum(first * second))


def test_statistics_of_a_ramp():
    ramp = 5 + 2 * relative_time(1000)[:, None]
    np.testing.assert_allclose(contour_statistics(ramp), [5, 2, 0, 2, 5 - 12**0.5, 5 + 12**0.5], atol=0.01)


@pytest.mark.parametrize("change", [lambda x: x * 1e-6, lambda x: x + 1e6], ids=["tiny", "offset"])
def test_units_change_nothing(change):
    X = walks()
    for ours, expected in zip(
        *(small_views().fit_transform(data) for data in ([change(x) for x in X], X)), strict=True
    ):
        for name in expected:
            np.testing.assert_allclose(ours[name], expected[name], atol=0.01)


def test_a_sequence_is_embedded_as_it_would_be_alone():
    X = walks(40)
    views = small_views().fit(X)
    [alone], together = views.transform([X[33]]), views.transform(X)[33]
    for name in together:
        np.testing.assert_allclose(alone[name], together[name], atol=1e-3)


@pytest.mark.parametrize("X", [[np.ones((5, 2))] * 3, [np.array([[1.0, k]]) for k in range(3)]])
def test_constant_features_and_single_frames_stay_finite(X):
    for item in small_views().fit(X).transform([*X, np.zeros((4, 2))]):
        assert all(np.isfinite(vector).all() for vector in item.values())
