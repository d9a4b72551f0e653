"""Gaussian mixtures by variational Bayes, which empties the components that the data does not need."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.special import digamma, gammaln

from seqkern.mixtures.base import MixtureEstimator
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import climb, record_climb
from seqkern.mixtures.moments import Moments, maximise, positive_definite
from seqkern.mixtures.sample import Init, Sample
from seqkern.parameters import Count, NonNegative, Positive, Seed
from seqkern.sequences import Array


class Belief(NamedTuple):
    """A Dirichlet over the weights and a Gauss-Wishart over each component (Bishop 2006, section 10.2).

    `scatters` are the inverses of the Wisharts' scale matrices, or their diagonals. The prior has one row.
    """

    concentrations: Array
    mean_precisions: Array
    means: Array
    degrees: Array
    scatters: Array

    def mixture(self) -> Mixture:
        """The expected weights and means, and the inverses of the expected precisions."""
        weights = self.concentrations / self.concentrations.sum()
        return Mixture(weights, self.means, (self.scatters.T / self.degrees).T)


class VariationalGaussianMixture(MixtureEstimator):
    """A Bayesian Gaussian mixture. It scores with the expected weights, means and precisions.

    The prior is centred on the data's mean and covariance, with the least weight that a Wishart allows.
    Parameters are those of `GaussianMixture`, except:

    Args:
        n_components: The most components.
        concentration: The Dirichlet prior's count for each component; `1 / n_components` if None.
        regularisation: The share of each feature's variance that is added to the prior's.

    Attributes:
        n_components_kept_: How many components account for half a frame or more.
    """

    def __init__(
        self,
        n_components: Count = 1,
        *,
        covariance_type: Literal["diag", "full"] = "diag",
        max_iter: Count = 200,
        tol: NonNegative = 1e-3,
        init: Init = "kmeans",
        concentration: Positive | None = None,
        regularisation: NonNegative = 1e-6,
        max_frames: Count | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.concentration = concentration
        self.regularisation = regularisation
        self.max_frames = max_frames
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, start: Moments | None = None, scale: Array | None = None) -> Self:
        """As `GaussianMixture.fit`, but `start` holds the moments of a first division of the rows."""
        sample = self._sample(X, scale)
        if start is None:
            start = sample.cluster(self.init, self.random_state)
        prior = self._prior(start, sample)

        def step(belief: Belief) -> tuple[Belief, float]:
            moments, score = sample.expect(belief.mixture(), _log_weights(belief))
            return _update(prior, moments), score - _divergence(belief, prior) / len(sample.frames)

        belief, scores = climb(step, _update(prior, start), self.max_iter, self.tol)
        self._keep(belief.mixture())
        self.n_components_kept_ = int((belief.concentrations - prior.concentrations >= 0.5).sum())
        record_climb(self, scores)
        return self

    def _prior(self, parts: Moments, sample: Sample) -> Belief:
        n_frames, n_features = sample.frames.shape
        shares = parts.counts / parts.counts.sum()
        mean = shares @ parts.means
        covariance = np.tensordot(shares, parts.covariances + _squares(parts.means - mean, sample.full), 1)
        whole = Moments(np.ones(1), mean[None], covariance[None] * n_frames / max(n_frames - 1, 1))
        scatter = maximise(whole, sample.units.scale, self.covariance_type, self.regularisation).covariances
        concentration = self.concentration or 1 / self.n_components
        return Belief(np.array([concentration]), np.ones(1), whole.means, np.array([n_features]), scatter)


def _update(prior: Belief, moments: Moments) -> Belief:
    counts, full = moments.counts, prior.scatters.ndim == 3
    mean_precisions = prior.mean_precisions + counts
    shifts = moments.means - prior.means
    spreads = moments.covariances.T + _squares(shifts, full).T * (prior.mean_precisions / mean_precisions)
    scatters = prior.scatters + (spreads * counts).T
    if full:
        scatters = positive_definite(
            scatters, 1 / np.linalg.inv(prior.scatters[0]).diagonal() / len(shifts.T)
        )
    means = prior.means + shifts * (counts / mean_precisions)[:, None]
    return Belief(prior.concentrations + counts, mean_precisions, means, prior.degrees + counts, scatters)


def _log_weights(belief: Belief) -> Array:
    """What the expected log joint adds to the log-densities of `belief.mixture()`."""
    n_features = belief.means.shape[1]
    log_determinant_gap = digamma(_half_degrees(belief)).sum(axis=1) - n_features * np.log(belief.degrees / 2)
    return _expected_log_weights(belief) + 0.5 * (log_determinant_gap - n_features / belief.mean_precisions)


def _divergence(belief: Belief, prior: Belief) -> float:
    """The Kullback-Leibler divergence of `belief` from `prior`."""
    n_components, n_features = belief.means.shape
    full = prior.scatters.ndim == 3
    dirichlet = (
        gammaln(belief.concentrations.sum())
        - gammaln(n_components * prior.concentrations[0])
        + (gammaln(prior.concentrations) - gammaln(belief.concentrations)).sum()
        + (belief.concentrations - prior.concentrations) @ _expected_log_weights(belief)
    )
    ratios = prior.mean_precisions / belief.mean_precisions
    inverses = np.linalg.inv(belief.scatters) if full else 1 / belief.scatters
    spreads = prior.scatters + prior.mean_precisions[0] * _squares(belief.means - prior.means, full)
    traces = (inverses * spreads).reshape(n_components, -1).sum(axis=1)
    gauss_wisharts = 0.5 * (
        n_features * (ratios - 1 - np.log(ratios))
        + belief.degrees * (traces - n_features)
        + prior.degrees * (_log_determinants(belief.scatters) - _log_determinants(prior.scatters))
        + (belief.degrees - prior.degrees) * digamma(_half_degrees(belief)).sum(axis=1)
    ) + (gammaln(_half_degrees(prior)) - gammaln(_half_degrees(belief))).sum(axis=1)
    return float(dirichlet + gauss_wisharts.sum())


def _expected_log_weights(belief: Belief) -> Array:
    return digamma(belief.concentrations) - digamma(belief.concentrations.sum())


def _half_degrees(belief: Belief) -> Array:
    return (belief.degrees[:, None] - np.arange(belief.means.shape[1])) / 2


def _log_determinants(scatters: Array) -> Array:
    return np.linalg.slogdet(scatters)[1] if scatters.ndim == 3 else np.log(scatters).sum(axis=1)


def _squares(rows: Array, full: bool) -> Array:
    return rows[:, :, None] * rows[:, None, :] if full else rows**2
