import numpy as np
import pytest
from scipy.sparse import csc_array
from sklearn.metrics.pairwise import rbf_kernel

from seqkern.core.errors import SeqkernError
from seqkern.kernels.frames import FrameKernel
from seqkern.kernels.polynomial import monomials

POINTS = np.random.default_rng(0).normal(size=(220, 4))


def by_formula(name, degree):
    if name == "gaussian":
        return rbf_kernel(POINTS, gamma=0.3)
    if name == "linear":
        return POINTS @ POINTS.T
    gram = (POINTS @ POINTS.T + 1) ** degree
    return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))


@pytest.mark.parametrize(
    ("name", "degree"), [("gaussian", 2), ("linear", 2), ("polynomial", 2), ("polynomial", 3)]
)
def test_kernels_match_their_formulas(name, degree):
    kernel, expected = FrameKernel(name, np.zeros(4), 0.3, degree), by_formula(name, degree)
    gram = kernel.gram(POINTS, POINTS)
    np.testing.assert_allclose(gram, expected, atol=1e-5)
    np.testing.assert_allclose(kernel.diagonal(POINTS), expected.diagonal())
    assert np.linalg.eigvalsh(gram)[0] > -1e-4
    for n_members in (5, 220):  # Many members send the polynomial kernel through its explicit space.
        weights = np.random.default_rng(1).integers(-1, 2, size=(3, n_members)).astype(float)
        sums = kernel.weighted_sums(csc_array(weights), POINTS[:n_members], POINTS[:30])
        np.testing.assert_allclose(sums, weights @ expected[:n_members, :30], atol=1e-4)


def test_the_gaussian_kernel_keeps_its_digits_under_a_large_mean():
    far = (POINTS + 1e6).astype(np.float32)
    gram = FrameKernel("gaussian", far.mean(axis=0, dtype=np.float64), 0.3).gram(far, far)
    np.testing.assert_allclose(gram, rbf_kernel(far.astype(np.float64) - 1e6, gamma=0.3), atol=1e-5)


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_monomials_have_the_polynomial_kernel_as_inner_product(degree):
    points = POINTS[:10]
    expanded = monomials(points, degree)
    np.testing.assert_allclose(expanded @ expanded.T, (points @ points.T + 1) ** degree, atol=1e-10)


def test_a_gaussian_kernel_too_narrow_to_compute_is_refused():
    with pytest.raises(SeqkernError, match="gamma=1 is far too large"):
        FrameKernel("gaussian", np.zeros(4), 1.0).gram(1e5 * POINTS, POINTS)


def test_the_papers_polynomial_space_has_820_dimensions():
    expanded = monomials(np.ones((2, 39), dtype=np.float32), 2)
    assert (expanded.shape, expanded.dtype) == ((2, 820), np.float32)


def test_too_many_monomials_are_refused():
    with pytest.raises(SeqkernError, match="Lower the degree"):
        monomials(np.ones((1, 39)), 6)


def test_weights_for_other_members_are_refused():
    points = np.eye(3)
    with pytest.raises(ValueError, match="for each member"):
        FrameKernel("linear", np.zeros(3)).weighted_sums(csc_array(np.ones((2, 4))), points, points)
