import numpy as np
import pytest

from seqkern.clustering.fuzzy import fuzzy_c_means
from seqkern.core.errors import SeqkernError


def test_the_result_satisfies_bezdeks_equations():
    points = np.random.default_rng(0).normal(size=(90, 2)) + 6 * np.eye(3)[np.arange(90) % 3, :2]
    centres, memberships = fuzzy_c_means(points, 3, max_iter=100)
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    np.testing.assert_allclose(
        memberships, 1 / ((distances[:, :, None] / distances[:, None]) ** 2).sum(axis=2)
    )
    np.testing.assert_allclose(centres, memberships.T**2 @ points / (memberships**2).sum(axis=0)[:, None])
    assert np.bincount(memberships.argmax(axis=1)).tolist() == [30, 30, 30]


def test_more_clusters_than_distinct_points():
    points = np.tile([[0.0], [4.0]], (5, 1))
    centres, memberships = fuzzy_c_means(points, 4)
    np.testing.assert_allclose(memberships @ centres, points, atol=1e-9)


def test_fuzziness_must_exceed_one():
    with pytest.raises(SeqkernError, match="above 1"):
        fuzzy_c_means(np.eye(3), 2, fuzziness=1)
