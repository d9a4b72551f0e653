"""One Gaussian mixture a class."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.classifiers.generative import GenerativeClassifier
from seqkern.clustering.sampling import sample_frames
from seqkern.errors import SeqkernError
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.moments import CovarianceType
from seqkern.mixtures.points import units_of
from seqkern.mixtures.sample import Init
from seqkern.mixtures.statistics import heaviest, mean_log_likelihoods
from seqkern.mixtures.variational import VariationalGaussianMixture
from seqkern.parameters import Count, NonNegative, Positive, Seed
from seqkern.sequences import Array, Sequences, frame_arrays, label_array


class GMMClassifier(GenerativeClassifier):
    """One `GaussianMixture` a class, with its parameters. `regularisation` refers to all classes' variance.

    Args:
        n_heaviest: Score with only this many components of each class, those of largest weight.
            Changing it needs no new fit.
    """

    def __init__(
        self,
        n_components: Count = 64,
        *,
        covariance_type: CovarianceType = "diag",
        init: Init = "kmeans",
        max_iter: Count = 20,
        tol: NonNegative = 0.0,
        regularisation: NonNegative = 1e-2,
        ppca_rank: Count = 4,
        n_heaviest: Count | None = None,
        max_frames: Count | None = 200_000,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.regularisation = regularisation
        self.ppca_rank = ppca_rank
        self.n_heaviest = n_heaviest
        self.max_frames = max_frames
        self.random_state = random_state

    def continue_fit(self, X: Sequences, y: Any) -> Self:
        """Given what `fit` was given, go on to a raised `max_iter`, and end as a fresh fit would."""
        check_is_fitted(self)
        classes, targets = np.unique(label_array(y, len(X)), return_inverse=True)
        if not np.array_equal(classes, self.classes_):
            raise SeqkernError("continue_fit needs the sequences and labels that fit was given.")
        self._fit(X, targets, resume=True)
        return self

    def _fit(self, X: Sequences, targets: Array, resume: bool = False) -> None:
        arrays = frame_arrays(X)
        scale, settings = units_of(arrays).scale, self._settings("n_heaviest")

        def fit(index: int, members: list[Array]) -> GaussianMixture:
            frames = sample_frames(members, self.max_frames, self.random_state)
            if resume:
                return self.models_[index].set_params(**settings).continue_fit(frames, scale=scale)
            return GaussianMixture(**settings).fit(frames, scale=scale)

        self._fit_classes(arrays, targets, fit)

    def _scores(self, X: Sequences) -> Array:
        return _mixture_scores([heaviest(model.mixture, self.n_heaviest) for model in self.models_], X)


class VariationalGMMClassifier(GenerativeClassifier):
    """One `VariationalGaussianMixture` a class, with its parameters.

    Attributes:
        components_kept_: How many components each class's mixture uses.
    """

    def __init__(
        self,
        n_components: Count = 64,
        *,
        covariance_type: Literal["diag", "full"] = "diag",
        init: Init = "kmeans",
        max_iter: Count = 50,
        tol: NonNegative = 0.0,
        concentration: Positive | None = None,
        regularisation: NonNegative = 1e-2,
        max_frames: Count | None = 200_000,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.concentration = concentration
        self.regularisation = regularisation
        self.max_frames = max_frames
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        scale, settings = units_of(arrays).scale, self._settings()

        def fit(_: int, members: list[Array]) -> VariationalGaussianMixture:
            frames = sample_frames(members, self.max_frames, self.random_state)
            return VariationalGaussianMixture(**settings).fit(frames, scale=scale)

        self._fit_classes(arrays, targets, fit)
        self.components_kept_ = [model.n_components_kept_ for model in self.models_]

    def _scores(self, X: Sequences) -> Array:
        return _mixture_scores([model.mixture for model in self.models_], X)


def _mixture_scores(mixtures: list[Mixture], X: Sequences) -> Array:
    stacked = Mixture(*map(np.stack, zip(*mixtures, strict=True)))
    return mean_log_likelihoods(stacked, frame_arrays(X, stacked.means.shape[2]))
