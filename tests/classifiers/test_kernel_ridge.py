import numpy as np
import pytest

from seqkern.classifiers.kernel_ridge import HeldOutProblem, choose_weights


def setting(n_groups):
    """A kernel that holds the classes, one of noise, and the problem."""
    rng = np.random.default_rng(0)
    targets, weights = np.arange(45) % 3, rng.uniform(0.5, 2, 45)
    views = np.eye(3, 8)[targets] + 0.4 * rng.normal(size=(45, 8)), rng.normal(size=(45, 8))
    grams = np.array([view @ view.T / np.mean(view**2) / 8 for view in views], np.float32)
    groups = np.unique(rng.integers(n_groups, size=45), return_inverse=True)[1]
    return HeldOutProblem(np.eye(3)[targets] - 1 / 3, weights, weights, groups), grams


@pytest.mark.parametrize("n_groups", [4, 30])
def test_held_out_scores_are_those_of_refitting_without_each_group(n_groups):
    problem, grams = setting(n_groups)
    # A huge constant leaves the intercept free.
    gram, expected = 5 * grams.sum(axis=0).astype(float) + 1e6, np.empty((45, 3))
    for group in np.unique(problem.groups):
        out = problem.groups == group
        dual = np.linalg.solve(
            gram[~out][:, ~out] + np.diag(1 / problem.weights[~out]), problem.responses[~out]
        )
        expected[out] = gram[out][:, ~out] @ dual
    np.testing.assert_allclose(problem.scores(gram - 1e6), expected, atol=1e-5)


@pytest.mark.parametrize("n_groups", [4, 30])
def test_slopes_are_those_of_finite_differences(n_groups):
    problem, grams = setting(n_groups)
    point, step = np.array([3.0, 2.0, np.log(6)]), 1e-2

    def loss(values):
        return problem.loss(grams, values[:2], np.exp(values[2]))

    expected = [
        (loss(point + step * unit)[0] - loss(point - step * unit)[0]) / 2 / step for unit in np.eye(3)
    ]
    np.testing.assert_allclose(np.append(*loss(point)[1:]), expected, rtol=0.02, atol=2e-3)


def test_the_useful_kernel_gets_the_weight_and_fixed_settings_stay():
    problem, grams = setting(30)
    assert choose_weights(problem, grams, np.ones(2), [1, 1000], [0.02, 50])[1][0] > 0.6
    C, shares = choose_weights(problem, grams, np.array([1, 3]), [8], [1])
    np.testing.assert_allclose([C, *shares], [8, 0.25, 0.75])
