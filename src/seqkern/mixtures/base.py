"""What fitted mixtures can do, however they were fitted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from seqkern.errors import SeqkernError
from seqkern.mixtures.density import Density, Mixture, block_length, whiteners
from seqkern.mixtures.moments import CovarianceType, is_full
from seqkern.mixtures.points import units_of
from seqkern.mixtures.sample import Sample, at_most
from seqkern.mixtures.softmax import softmax
from seqkern.parallel import blocks, thread_map
from seqkern.parameters import check_parameters
from seqkern.sequences import Array


class MixtureEstimator(DensityMixin, BaseEstimator):
    """A Gaussian mixture over the rows of a 2-D array.

    Attributes:
        weights_: `(n_components,)`.
        means_: `(n_components, n_features)`.
        covariances_: A number (spherical), a row (diag) or a matrix (full, ppca) for each component.
        lower_bounds_: The objective, in nats a frame, at the start of each iteration.
        n_iter_: The iterations run.
        converged_: Whether the objective's change fell below `tol`.
    """

    n_components: int
    covariance_type: CovarianceType
    max_frames: int | None
    random_state: int | None
    lower_bounds_: list[float]

    @property
    def mixture(self) -> Mixture:
        """The fitted parameters, as the functions of this package take them."""
        check_is_fitted(self)
        covariances = self.covariances_
        if covariances.ndim == 1:
            covariances = np.broadcast_to(covariances[:, None], self.means_.shape)
        return Mixture(self.weights_, self.means_, covariances)

    @property
    def lower_bound_(self) -> float:
        return self.lower_bounds_[-1]

    @property
    def precisions_cholesky_(self) -> Array:
        return whiteners(self.covariances_).mT if self.mixture.full else self.covariances_**-0.5

    @property
    def precisions_(self) -> Array:
        roots = self.precisions_cholesky_
        return roots @ roots.mT if self.mixture.full else roots**2

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood."""
        return self._by_block(X, softmax).astype(np.float64)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a row."""
        return float(self.score_samples(X).mean())

    def predict(self, X: Any) -> Array:
        """Each row's likeliest component."""
        return self._by_block(X, lambda log_joint: log_joint.argmax(axis=0))

    def predict_proba(self, X: Any) -> Array:
        """`(n_rows, n_components)` posteriors."""

        def posteriors(log_joint: Array) -> Array:
            softmax(log_joint)
            return log_joint.T

        return self._by_block(X, posteriors)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).predict(X)

    def _by_block(self, X: Any, summarise: Callable[[Array], Array]) -> Array:
        mixture, frames = self.mixture, self._frames(X, reset=False)
        units = mixture.units()
        density = Density(mixture, units, frames.dtype)

        def summarise_block(cut: slice) -> Array:
            return summarise(density.log_joint(density.monomials(units.standardise(frames[cut]))))

        cuts = blocks(len(frames), block_length(len(mixture.weights), frames.shape[1], mixture.full))
        return np.concatenate(list(thread_map(summarise_block, cuts)))

    def _frames(self, X: Any, *, reset: bool) -> Array:
        try:
            return validate_data(self, X, dtype=[np.float64, np.float32], order="C", reset=reset)
        except ValueError as error:
            raise SeqkernError(str(error)) from error

    def _sample(self, X: Any, scale: Array | None) -> Sample:
        check_parameters(self)
        frames = at_most(self._frames(X, reset=True), self.max_frames, self.random_state)
        return Sample(frames, units_of([frames], scale), self.n_components, is_full(self.covariance_type))

    def _keep(self, mixture: Mixture) -> None:
        self.weights_, self.means_ = mixture.weights, mixture.means
        spherical = self.covariance_type == "spherical"
        self.covariances_: Array = mixture.covariances[:, 0].copy() if spherical else mixture.covariances
