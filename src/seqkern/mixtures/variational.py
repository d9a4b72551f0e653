"""Gaussian mixtures by variational Bayes, which empties the components that the data does not need."""

from dataclasses import KW_ONLY
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.special import digamma, gammaln

from seqkern.core.parameters import Count, NonNegative, Positive, Seed, with_init
from seqkern.core.records import Array
from seqkern.mixtures.base import MixtureEstimator
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import Init, TrainingFrames, record_iterations, run_em
from seqkern.mixtures.moments import Moments, m_step, positive_definite


class Posterior(NamedTuple):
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


@with_init
class VariationalGaussianMixture(MixtureEstimator):
    """A Bayesian Gaussian mixture, which empties the components that the data does not need.

    The prior is centred on the data's mean and covariance, with the least weight that a Wishart allows. The
    fitted model scores with the expected weights, means and precisions.

    Parameters
    ----------
    n_components : int, default=1
        The most components.
    covariance_type : {"diag", "full"}, default="diag"
        The form of each component's covariance.
    max_iter : int, default=200
        The most EM iterations.
    tol : float, default=0.001
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    init : {"kmeans", "fuzzy"}, default="kmeans"
        Whether EM starts from k-means or from fuzzy c-means, on standardised features.
    concentration : float, optional
        The Dirichlet prior's count for each component. Smaller values leave more of them empty. The
        default is 1 / n_components.
    regularisation : float, default=1e-06
        The share of each feature's variance that is added to the prior's.
    max_frames : int, optional
        Fit to a random sample of this many frames if there are more.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    weights_ : array of shape (n_components,)
        The components' shares of the data.
    means_ : array of shape (n_components, n_features)
        Their means.
    covariances_ : array
        For each component, a row (diag) or a matrix (full).
    lower_bounds_ : list of float
        The objective, in nats a frame, at the start of each iteration.
    n_iter_ : int
        The number of iterations that ran.
    converged_ : bool
        Whether the objective's change fell below `tol`.
    n_components_kept_ : int
        How many components account for half a frame or more.

    References
    ----------
    Bishop, "Pattern Recognition and Machine Learning", 2006, section 10.2.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> points = np.vstack([rng.normal(0, 1, (300, 1)), rng.normal(9, 1, (100, 1))])
    >>> seqkern.VariationalGaussianMixture(6, tol=0, max_iter=1000).fit(points).n_components_kept_
    2
    """

    n_components: Count = 1
    _: KW_ONLY
    covariance_type: Literal["diag", "full"] = "diag"
    max_iter: Count = 200
    tol: NonNegative = 1e-3
    init: Init = "kmeans"
    concentration: Positive | None = None
    regularisation: NonNegative = 1e-6
    max_frames: Count | None = None
    random_state: Seed = 0

    def fit(self, X: Any, y: Any = None, *, start: Moments | None = None, scale: Array | None = None) -> Self:
        """Fit the mixture by variational EM.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.
        y : ignored
            It is there because scikit-learn passes it.
        start : Moments, optional
            The moments of a first division of the rows, in place of clustering.
        scale : array of shape (n_features,), optional
            The standard deviations that `regularisation` refers to, in place of those of `X`.

        Returns
        -------
        self
        """
        sample = self._sample(X, scale)
        if start is None:
            start = sample.cluster(self.init, self._seed)
        prior = self._prior(start, sample)

        def step(posterior: Posterior) -> tuple[Posterior, float]:
            moments, score = sample.e_step(posterior.mixture(), _log_weights(posterior))
            return _update(prior, moments), score - _divergence(posterior, prior) / len(sample.frames)

        posterior, scores = run_em(step, _update(prior, start), self.max_iter, self.tol)
        self._keep(posterior.mixture())
        self.n_components_kept_ = int((posterior.concentrations - prior.concentrations >= 0.5).sum())
        record_iterations(self, scores)
        return self

    def _prior(self, parts: Moments, sample: TrainingFrames) -> Posterior:
        n_frames, n_features = sample.frames.shape
        shares = parts.counts / parts.counts.sum()
        mean = shares @ parts.means
        covariance = np.tensordot(shares, parts.covariances + _squares(parts.means - mean, sample.full), 1)
        whole = Moments(np.ones(1), mean[None], covariance[None] * n_frames / max(n_frames - 1, 1))
        scatter = m_step(whole, sample.scaling.scale, self.covariance_type, self.regularisation).covariances
        concentration = self.concentration or 1 / self.n_components
        return Posterior(np.array([concentration]), np.ones(1), whole.means, np.array([n_features]), scatter)


def _update(prior: Posterior, moments: Moments) -> Posterior:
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
    return Posterior(prior.concentrations + counts, mean_precisions, means, prior.degrees + counts, scatters)


def _log_weights(posterior: Posterior) -> Array:
    """What the expected log joint adds to the log-densities of `posterior.mixture()`."""
    n_features = posterior.means.shape[1]
    log_determinant_gap = digamma(_half_degrees(posterior)).sum(axis=1) - n_features * np.log(
        posterior.degrees / 2
    )
    return _expected_log_weights(posterior) + 0.5 * (
        log_determinant_gap - n_features / posterior.mean_precisions
    )


def _divergence(posterior: Posterior, prior: Posterior) -> float:
    """The Kullback-Leibler divergence of `posterior` from `prior`."""
    n_components, n_features = posterior.means.shape
    full = prior.scatters.ndim == 3
    dirichlet = (
        gammaln(posterior.concentrations.sum())
        - gammaln(n_components * prior.concentrations[0])
        + (gammaln(prior.concentrations) - gammaln(posterior.concentrations)).sum()
        + (posterior.concentrations - prior.concentrations) @ _expected_log_weights(posterior)
    )
    ratios = prior.mean_precisions / posterior.mean_precisions
    inverses = np.linalg.inv(posterior.scatters) if full else 1 / posterior.scatters
    spreads = prior.scatters + prior.mean_precisions[0] * _squares(posterior.means - prior.means, full)
    traces = (inverses * spreads).reshape(n_components, -1).sum(axis=1)
    gauss_wisharts = 0.5 * (
        n_features * (ratios - 1 - np.log(ratios))
        + posterior.degrees * (traces - n_features)
        + prior.degrees * (_log_determinants(posterior.scatters) - _log_determinants(prior.scatters))
        + (posterior.degrees - prior.degrees) * digamma(_half_degrees(posterior)).sum(axis=1)
    ) + (gammaln(_half_degrees(prior)) - gammaln(_half_degrees(posterior))).sum(axis=1)
    return float(dirichlet + gauss_wisharts.sum())


def _expected_log_weights(posterior: Posterior) -> Array:
    return digamma(posterior.concentrations) - digamma(posterior.concentrations.sum())


def _half_degrees(posterior: Posterior) -> Array:
    return (posterior.degrees[:, None] - np.arange(posterior.means.shape[1])) / 2


def _log_determinants(scatters: Array) -> Array:
    return np.linalg.slogdet(scatters)[1] if scatters.ndim == 3 else np.log(scatters).sum(axis=1)


def _squares(rows: Array, full: bool) -> Array:
    return rows[:, :, None] * rows[:, None, :] if full else rows**2
