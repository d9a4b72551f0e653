"""What fitted mixtures can do, however they were fitted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from seqkern.core.base import Estimator
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import check_parameters
from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map
from seqkern.mixtures.density import Density, Mixture, block_length, whiteners
from seqkern.mixtures.em import TrainingFrames, at_most
from seqkern.mixtures.moments import CovarianceType, is_full
from seqkern.mixtures.posteriors import softmax
from seqkern.mixtures.scaling import scaling_of


class MixtureEstimator(DensityMixin, Estimator):
    """A Gaussian mixture over the rows of a 2-D array, however it was fitted."""

    n_components: int
    covariance_type: CovarianceType
    max_frames: int | None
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
        """The objective at the start of the last iteration, in nats a frame."""
        return self.lower_bounds_[-1]

    @property
    def precisions_cholesky_(self) -> Array:
        """The Cholesky factors of the inverse covariances, in scikit-learn's form."""
        return whiteners(self.covariances_).mT if self.mixture.full else self.covariances_**-0.5

    @property
    def precisions_(self) -> Array:
        """The inverse covariances, in the shape of `covariances_`."""
        roots = self.precisions_cholesky_
        return roots @ roots.mT if self.mixture.full else roots**2

    def score_samples(self, X: Any) -> Array:
        """Give each row's log-likelihood.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.

        Returns
        -------
        array of shape (n_rows,)
            In nats.
        """
        return self._by_block(X, softmax).astype(np.float64)

    def score(self, X: Any, y: Any = None) -> float:
        """Give the mean log-likelihood of a row.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.
        y : ignored
            It is there because scikit-learn passes it.

        Returns
        -------
        float
            In nats.
        """
        return float(self.score_samples(X).mean())

    def predict(self, X: Any) -> Array:
        """Give each row's likeliest component.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.

        Returns
        -------
        array of shape (n_rows,)
        """
        return self._by_block(X, lambda log_joint: log_joint.argmax(axis=0))

    def predict_proba(self, X: Any) -> Array:
        """Give each component's posterior probability for each row.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.

        Returns
        -------
        array of shape (n_rows, n_components)
        """

        def posteriors(log_joint: Array) -> Array:
            softmax(log_joint)
            return log_joint.T

        return self._by_block(X, posteriors)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit the mixture, and give each row's likeliest component.

        Parameters
        ----------
        X : array of shape (n_rows, n_features)
            The points.
        y : ignored
            It is there because scikit-learn passes it.

        Returns
        -------
        array of shape (n_rows,)
        """
        return self.fit(X).predict(X)

    def _by_block(self, X: Any, summarise: Callable[[Array], Array]) -> Array:
        mixture, frames = self.mixture, self._frames(X, reset=False)
        scaling = mixture.scaling()
        density = Density(mixture, scaling, frames.dtype)

        def summarise_block(cut: slice) -> Array:
            return summarise(density.log_joint(density.monomials(scaling.standardise(frames[cut]))))

        cuts = blocks(len(frames), block_length(len(mixture.weights), frames.shape[1], mixture.full))
        return np.concatenate(list(thread_map(summarise_block, cuts)))

    def _frames(self, X: Any, *, reset: bool) -> Array:
        try:
            return validate_data(self, X, dtype=[np.float64, np.float32], order="C", reset=reset)
        except ValueError as error:
            raise SeqkernError(str(error)) from error

    def _sample(self, X: Any, scale: Array | None) -> TrainingFrames:
        check_parameters(self)
        frames = at_most(self._frames(X, reset=True), self.max_frames, self._seed)
        return TrainingFrames(
            frames, scaling_of([frames], scale), self.n_components, is_full(self.covariance_type)
        )

    def _keep(self, mixture: Mixture) -> None:
        self.weights_, self.means_ = mixture.weights, mixture.means
        spherical = self.covariance_type == "spherical"
        self.covariances_: Array = mixture.covariances[:, 0].copy() if spherical else mixture.covariances
