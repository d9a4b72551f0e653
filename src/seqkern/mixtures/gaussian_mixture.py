"""Gaussian mixtures by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, Self

from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, NonNegative, Seed, with_init
from seqkern.core.records import Array
from seqkern.mixtures.base import MixtureEstimator
from seqkern.mixtures.density import Mixture, checked_mixture
from seqkern.mixtures.em import FUZZINESS, Fuzziness, Init, TrainingFrames, record_iterations, run_em
from seqkern.mixtures.moments import CovarianceType, Moments, is_full, m_step
from seqkern.mixtures.scaling import Scaling

# One seed for all small mixtures, so that each depends on its own frames and on nothing else.
_SMALL_SEED, _SMALL_MAX_ITER, _SMALL_TOL = 0, 10, 0.02


@with_init
class GaussianMixture(MixtureEstimator):
    """A Gaussian mixture over the rows of a plain array, fitted by EM.

    float32 input is multiplied in float32 and added up in float64.

    Parameters
    ----------
    n_components : int, default=1
        The number of Gaussians. Those that the data can't fill get a weight near 0.
    covariance_type : {"diag", "full", "spherical", "ppca"}, default="diag"
        The form of each component's covariance. "ppca" is a matrix of rank `ppca_rank` plus a multiple of
        the identity.
    max_iter : int, default=100
        The most EM iterations.
    tol : float, default=0.001
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    init : {"kmeans", "fuzzy"}, default="kmeans"
        Whether EM starts from k-means or from fuzzy c-means, on standardised features.
    fuzziness : float, default=1.2
        The exponent of fuzzy c-means. The usual 2 draws every centre to the mean when there are dozens of features.
    regularisation : float, default=1e-06
        The share of each feature's variance that is added to every component's, so that none collapses.
    ppca_rank : int, default=4
        The principal directions that each "ppca" component keeps.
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
        For each component, a number (spherical), a row (diag) or a matrix (full, ppca).
    lower_bounds_ : list of float
        The objective, in nats a frame, at the start of each iteration.
    n_iter_ : int
        The number of iterations that ran.
    converged_ : bool
        Whether the objective's change fell below `tol`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> points = np.vstack([rng.normal(0, 1, (300, 1)), rng.normal(9, 1, (100, 1))])
    >>> np.sort(seqkern.GaussianMixture(2).fit(points).weights_).round(2)
    array([0.25, 0.75])
    """

    n_components: Count = 1
    _: KW_ONLY
    covariance_type: CovarianceType = "diag"
    max_iter: Count = 100
    tol: NonNegative = 1e-3
    init: Init = "kmeans"
    fuzziness: Fuzziness = FUZZINESS
    regularisation: NonNegative = 1e-6
    ppca_rank: Count = 4
    max_frames: Count | None = None
    random_state: Seed = 0

    def fit(self, X: Any, y: Any = None, *, start: Mixture | None = None, scale: Array | None = None) -> Self:
        """Fit the mixture by EM.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.
        y : ignored
            It is there because scikit-learn passes it.
        start : Mixture, optional
            Weights, means and covariances to start from, in place of clustering.
        scale : array of shape (n_features,), optional
            The standard deviations that `regularisation` refers to, in place of those of `X`.

        Returns
        -------
        self
        """
        sample = self._sample(X, scale)
        if start is None:
            start = self._m_step(sample.cluster(self.init, self._seed, self.fuzziness), sample)
        return self._run_em(sample, start, ())

    def continue_fit(self, X: Any, *, scale: Array | None = None) -> Self:
        """Go on to a raised `max_iter`, and end as a fresh fit would.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            What `fit` was given.
        scale : array of shape (n_features,), optional
            What `fit` was given.

        Returns
        -------
        self
        """
        if self.max_iter < len(self.lower_bounds_):
            raise SeqkernError(
                f"max_iter={self.max_iter}, but {len(self.lower_bounds_)} iterations have run."
            )
        return self._run_em(self._sample(X, scale), self.mixture, self.lower_bounds_)

    def _run_em(self, sample: TrainingFrames, start: Mixture, history: Sequence[float]) -> Self:
        def step(mixture: Mixture) -> tuple[Mixture, float]:
            moments, score = sample.e_step(mixture)
            return self._m_step(moments, sample), score

        start = checked_mixture(start, (self.n_components, sample.frames.shape[1]), sample.full)
        mixture, scores = run_em(step, start, self.max_iter, self.tol, history)
        self._keep(mixture)
        record_iterations(self, scores)
        return self

    def _m_step(self, moments: Moments, sample: TrainingFrames) -> Mixture:
        return m_step(
            moments, sample.scaling.scale, self.covariance_type, self.regularisation, self.ppca_rank
        )


def fit_small_mixture(
    frames: Array, scaling: Scaling, n_components: int, covariance_type: CovarianceType, regularisation: float
) -> Mixture:
    """The mixture of one utterance or segment, without an estimator's checks, which would outlast the fit."""
    sample = TrainingFrames(frames, scaling, n_components, is_full(covariance_type))

    def step(mixture: Mixture) -> tuple[Mixture, float]:
        moments, score = sample.e_step(mixture)
        return m_step(moments, scaling.scale, covariance_type, regularisation), score

    start = m_step(sample.cluster("kmeans", _SMALL_SEED), scaling.scale, covariance_type, regularisation)
    return start if n_components == 1 else run_em(step, start, _SMALL_MAX_ITER, _SMALL_TOL)[0]
