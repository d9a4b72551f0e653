"""Posterior-weighted sums over points, and the means and covariances that they give."""

from typing import Literal, NamedTuple

import numpy as np
from numba import njit

from seqkern.core.records import Array
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.scaling import Scaling

CovarianceType = Literal["diag", "full", "spherical", "ppca"]

# Every component is given this many frames of the data at large, which is all that an empty one has.
PRIOR_COUNT = 1e-14
# Without regularisation, variances still stay above this share of the data's.
LEAST_VARIANCE = 1e-12
# A posterior under this many rounding errors is negligible: 8e-6 in float32, 1e-14 in float64.
NEGLIGIBLE_ROUNDINGS = 64


class Moments(NamedTuple):
    """Each component's share of the frames, and their mean and covariance, shaped as in `Mixture`."""

    counts: Array
    means: Array
    covariances: Array


def is_full(covariance_type: CovarianceType) -> bool:
    return covariance_type in ("full", "ppca")


def diagonal_sums(posteriors: Array, terms: Array) -> Array:
    """Sums of 1, x and x², `(n_components, 1 + 2 * n_features)`, from diagonal `monomials`."""
    return posteriors @ terms.T


def full_sums(posteriors: Array, terms: Array, n_features: int) -> Array:
    """Sums of [1, x][1, x]ᵀ, one matrix a component. Negligible posteriors are skipped."""
    rows = np.ascontiguousarray(terms[: 1 + n_features].T)
    return _outer_sums(posteriors, rows, NEGLIGIBLE_ROUNDINGS * np.finfo(rows.dtype).eps)


def moments_of(sums: Array, scaling: Scaling) -> Moments:
    """From `diagonal_sums` or `full_sums` of standardised points, back in the features' own units."""
    n_features = len(scaling.scale)
    leading = sums[:, 0] if sums.ndim == 3 else sums
    counts = leading[:, :1] + PRIOR_COUNT
    means = leading[:, 1 : 1 + n_features] / counts
    if sums.ndim == 3:
        squares = (sums[:, 1:, 1:] + PRIOR_COUNT * np.eye(n_features)) / counts[:, :, None]
        covariances = squares - means[:, :, None] * means[:, None, :]
        covariances = (covariances + covariances.mT) * np.outer(0.5 * scaling.scale, scaling.scale)
    else:
        squares = (sums[:, 1 + n_features :] + PRIOR_COUNT) / counts
        covariances = np.maximum(squares - means**2, 0) * scaling.scale**2
    return Moments(counts[:, 0], scaling.centre + means * scaling.scale, covariances)


def m_step(
    moments: Moments, scale: Array, covariance_type: CovarianceType, regularisation: float, rank: int = 1
) -> Mixture:
    """The likeliest mixture, with `regularisation × scale²` added to its variances. `rank` is for PPCA."""
    ridge = max(regularisation, LEAST_VARIANCE) * scale**2
    covariances = moments.covariances + (np.diag(ridge) if is_full(covariance_type) else ridge)
    if covariance_type == "spherical":
        covariances[:] = covariances.mean(axis=1, keepdims=True)
    if is_full(covariance_type):
        covariances = positive_definite(covariances, ridge)
    if covariance_type == "ppca":
        covariances = _principal_part(covariances, rank)
    return Mixture(moments.counts / moments.counts.sum(), moments.means, covariances)


def positive_definite(covariances: Array, ridge: Array) -> Array:
    """Matrices that should be `diag(ridge)` or more, mended where rounding took them under half of that."""
    try:
        np.linalg.cholesky(covariances - np.diag(ridge / 2))
    except np.linalg.LinAlgError:
        unit = np.outer(np.sqrt(ridge), np.sqrt(ridge))
        values, vectors = np.linalg.eigh(covariances / unit)
        least = np.maximum(1, values[:, -1:] * LEAST_VARIANCE)
        return _recompose(np.maximum(values, least), vectors) * unit
    return covariances


def _principal_part(covariances: Array, rank: int) -> Array:
    """Tipping and Bishop's solution: keep the `rank` largest eigenvalues, and average the rest."""
    values, vectors = np.linalg.eigh(covariances)
    minor = values[:, : max(values.shape[1] - rank, 1)]
    minor[:] = minor.mean(axis=1, keepdims=True)
    return _recompose(np.maximum(values, values[:, -1:] * LEAST_VARIANCE), vectors)


def _recompose(values: Array, vectors: Array) -> Array:
    return (vectors * values[:, None, :]) @ vectors.mT


@njit(cache=True, nogil=True)
def _outer_sums(posteriors: Array, rows: Array, negligible: float) -> Array:
    n_points, width = rows.shape
    sums = np.zeros((len(posteriors), width, width), rows.dtype)
    chosen = np.empty_like(rows)
    for k in range(len(posteriors)):
        count = 0
        for t in range(n_points):
            if posteriors[k, t] > negligible:
                root = np.sqrt(posteriors[k, t])
                for i in range(width):
                    chosen[count, i] = root * rows[t, i]
                count += 1
        if count:
            np.dot(chosen[:count].T, chosen[:count], sums[k])
    return sums
