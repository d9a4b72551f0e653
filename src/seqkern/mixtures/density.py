"""Gaussian log-densities as one matrix product with the frames' monomials."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg.lapack import dtrtri

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.mixtures.scaling import Scaling

# A log-density is a sum of terms that cancel. Where they pass this size, float32 would lose over 0.01 nats.
LARGEST_FLOAT32_TERMS = 1e5
TINY = np.finfo(np.float64).tiny


class Mixture(NamedTuple):
    """Weighted Gaussians, in the features' own units.

    Attributes:
        weights: `(n_components,)`.
        means: `(n_components, n_features)`.
        covariances: `(n_components, n_features)` if diagonal, else `(n_components, n_features, n_features)`.
    """

    weights: Array
    means: Array
    covariances: Array

    @property
    def full(self) -> bool:
        return self.covariances.ndim > self.means.ndim

    @property
    def variances(self) -> Array:
        return self.covariances.diagonal(axis1=-2, axis2=-1) if self.full else self.covariances

    def interleaved(self) -> "Mixture":
        """Mixtures stacked on a leading axis, as one: all their first components, then all their second ones.

        In that order, one softmax over a reshaped array of scores serves them all.
        """
        return Mixture(*(part.swapaxes(0, 1).reshape(-1, *part.shape[2:]) for part in self))

    def scaling(self) -> Scaling:
        """The mean and standard deviation of the mixture as a whole."""
        shares = self.weights / self.weights.sum()
        centre = shares @ self.means
        return Scaling(centre, np.sqrt(shares @ (self.variances + (self.means - centre) ** 2)))


class Density:
    """A mixture made ready to score points that `scaling` standardised from frames of type `dtype`.

    Attributes:
        dtype: The precision of the products: the frames' own, or float64 if a component is too narrow.
    """

    def __init__(self, mixture: Mixture, scaling: Scaling, dtype: np.dtype, log_weights: Array | None = None):
        """`log_weights` stand in for the logarithms of the mixture's weights."""
        if log_weights is None:
            log_weights = np.log(np.maximum(mixture.weights, TINY))
        self.full = mixture.full
        means = (mixture.means - scaling.centre) / scaling.scale
        expand = _expand_full if self.full else _expand_diagonal
        linear, quadratic, log_determinants, term_sizes = expand(means, mixture.covariances, scaling.scale)
        log_volume = (
            0.5 * (log_determinants + means.shape[1] * np.log(2 * np.pi)) + np.log(scaling.scale).sum()
        )
        constant = log_weights - log_volume - 0.5 * (linear * means).sum(axis=1)
        self.dtype = dtype if term_sizes.max() < LARGEST_FLOAT32_TERMS else np.dtype(np.float64)
        self.coefficients = np.concatenate([constant[:, None], linear, quadratic], axis=1, dtype=self.dtype)

    def monomials(self, points: Array) -> Array:
        return monomials(points, self.full, self.dtype)

    def log_joint(self, terms: Array) -> Array:
        """log(weight × density), `(n_components, n_points)`, from the points' `monomials`."""
        return self.coefficients @ terms


def checked_mixture(mixture: Mixture, shape: tuple[int, ...], full: bool) -> Mixture:
    """A mixture to start from, in float64, if its means have this `shape` and its Gaussians are proper."""
    mixture = Mixture(*(np.asarray(part, dtype=np.float64) for part in mixture))
    shapes = [shape[:-1], shape, (*shape, shape[-1]) if full else shape]
    if [part.shape for part in mixture] != shapes or not all(np.isfinite(part).all() for part in mixture):
        raise SeqkernError(f"The start needs finite weights, means and covariances of shapes {shapes}.")
    try:
        np.linalg.cholesky(mixture.covariances if full else mixture.covariances[..., None, None])
    except np.linalg.LinAlgError:
        raise SeqkernError("The start's covariances must be positive definite.") from None
    return mixture


def block_length(n_components: int, n_features: int, full: bool) -> int:
    """How many frames to take at once, so that their monomials and scores stay in cache."""
    # Full statistics are many small products, which need longer blocks more than they need the cache.
    length = 2 ** (19 if full else 17) // (n_components + monomial_count(n_features, full))
    # An odd number of cache lines a row keeps the rows from evicting each other.
    return min(max(length, 128), 2048) // 32 * 32 + 16


def whiteners(covariances: Array) -> Array:
    """The inverse of each matrix's lower Cholesky factor."""
    return np.stack([dtrtri(factor, lower=1)[0] for factor in np.linalg.cholesky(covariances)])


@cache
def upper_triangle(size: int) -> tuple[Array, ...]:
    return np.triu_indices(size)


def _expand_diagonal(means: Array, variances: Array, scale: Array) -> tuple[Array, Array, Array, Array]:
    """The coefficients of x and x², the log-determinants, and the size of the terms near each mean."""
    precisions = scale**2 / variances
    linear = precisions * means
    return linear, -0.5 * precisions, -np.log(precisions).sum(axis=1), (linear * means).sum(axis=1)


def _expand_full(means: Array, covariances: Array, scale: Array) -> tuple[Array, Array, Array, Array]:
    """As `_expand_diagonal`, for x and the upper triangle of xxᵀ."""
    covariances = covariances / np.outer(scale, scale)
    roots = whiteners(covariances)
    precisions = roots.mT @ roots
    rows, columns = upper_triangle(len(scale))
    quadratic = precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1)
    log_determinants = -2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
    reach = means**2 + covariances.diagonal(axis1=1, axis2=2)
    term_sizes = (precisions.diagonal(axis1=1, axis2=2) * reach).sum(axis=1)
    return (precisions @ means[:, :, None])[:, :, 0], quadratic, log_determinants, term_sizes


def monomial_count(n_features: int, full: bool) -> int:
    return 1 + n_features + (n_features * (n_features + 1) // 2 if full else n_features)


def monomials(points: Array, full: bool, dtype: np.dtype) -> Array:
    """Rows 1, x and x², or with `full` 1, x and the upper triangle of xxᵀ; one column a point."""
    terms = np.empty((monomial_count(len(points), full), points.shape[1]), dtype)
    _fill_monomials(points.astype(dtype, copy=False), full, terms)
    return terms


@njit(cache=True, nogil=True)
def _fill_monomials(points: Array, full: bool, terms: Array) -> None:
    n_features, n_points = points.shape
    terms[0] = 1
    row = 1 + n_features
    for i in range(n_features):
        for t in range(n_points):
            terms[1 + i, t] = points[i, t]
        for j in range(i, n_features if full else i + 1):
            for t in range(n_points):
                terms[row, t] = points[i, t] * points[j, t]
            row += 1
