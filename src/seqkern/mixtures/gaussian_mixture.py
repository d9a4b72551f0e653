"""Gaussian mixtures by maximum likelihood."""

from collections.abc import Sequence
from typing import Any, Self

from seqkern.errors import SeqkernError
from seqkern.mixtures.base import MixtureEstimator
from seqkern.mixtures.density import Mixture, checked_mixture
from seqkern.mixtures.em import climb, record_climb
from seqkern.mixtures.moments import CovarianceType, Moments, maximise
from seqkern.mixtures.sample import Init, Sample
from seqkern.parameters import Count, NonNegative, Seed
from seqkern.sequences import Array


class GaussianMixture(MixtureEstimator):
    """A Gaussian mixture fitted by EM. float32 input is multiplied in float32 and added up in float64.

    Args:
        n_components: The number of Gaussians. Those that the data can't fill get a weight near 0.
        covariance_type: `ppca` is a matrix of rank `ppca_rank` plus a multiple of the identity.
        max_iter: The most EM iterations.
        tol: Stop when the mean log-likelihood changes by less. 0 runs every iteration.
        init: Start from k-means or from fuzzy c-means, on standardised features.
        regularisation: The share of each feature's variance that is added to every component's.
        ppca_rank: The principal directions that each `ppca` component keeps.
        max_frames: Fit to a random sample of this many rows if there are more.
        random_state: Seeds that sample and the clustering.
    """

    def __init__(
        self,
        n_components: Count = 1,
        *,
        covariance_type: CovarianceType = "diag",
        max_iter: Count = 100,
        tol: NonNegative = 1e-3,
        init: Init = "kmeans",
        regularisation: NonNegative = 1e-6,
        ppca_rank: Count = 4,
        max_frames: Count | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.regularisation = regularisation
        self.ppca_rank = ppca_rank
        self.max_frames = max_frames
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, start: Mixture | None = None, scale: Array | None = None) -> Self:
        """Fit to the rows of `X`.

        Args:
            start: Parameters to start from, in place of clustering.
            scale: The standard deviations that `regularisation` refers to, in place of those of `X`.
        """
        sample = self._sample(X, scale)
        if start is None:
            start = self._maximise(sample.cluster(self.init, self.random_state), sample)
        return self._climb(sample, start, ())

    def continue_fit(self, X: Any, *, scale: Array | None = None) -> Self:
        """Given what `fit` was given, go on to a raised `max_iter`, and end as a fresh fit would."""
        if self.max_iter < len(self.lower_bounds_):
            raise SeqkernError(
                f"max_iter={self.max_iter}, but {len(self.lower_bounds_)} iterations have run."
            )
        return self._climb(self._sample(X, scale), self.mixture, self.lower_bounds_)

    def _climb(self, sample: Sample, start: Mixture, history: Sequence[float]) -> Self:
        def step(mixture: Mixture) -> tuple[Mixture, float]:
            moments, score = sample.expect(mixture)
            return self._maximise(moments, sample), score

        start = checked_mixture(start, (self.n_components, sample.frames.shape[1]), sample.full)
        mixture, scores = climb(step, start, self.max_iter, self.tol, history)
        self._keep(mixture)
        record_climb(self, scores)
        return self

    def _maximise(self, moments: Moments, sample: Sample) -> Mixture:
        return maximise(
            moments, sample.units.scale, self.covariance_type, self.regularisation, self.ppca_rank
        )
