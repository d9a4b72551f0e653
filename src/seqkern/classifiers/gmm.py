"""One Gaussian mixture a class."""

from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.classifiers.generative import GenerativeClassifier
from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import frame_arrays, label_array
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, NonNegative, Positive, Seed, with_init
from seqkern.core.records import Array, Sequences
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import FUZZINESS, Fuzziness, Init
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.moments import CovarianceType
from seqkern.mixtures.scaling import scaling_of
from seqkern.mixtures.statistics import heaviest, mean_log_likelihoods
from seqkern.mixtures.variational import VariationalGaussianMixture


@with_init
class GMMClassifier(GenerativeClassifier):
    """One `GaussianMixture` for each class, which ignores the order of the frames.

    It takes arrays of shape (n_frames, n_features). A class's score is the mean log-likelihood of a frame,
    and the classes have equal priors.

    Parameters
    ----------
    n_components : int, default=64
        The number of Gaussians for each class.
    covariance_type : {"diag", "full", "spherical", "ppca"}, default="diag"
        The form of each component's covariance.
    init : {"kmeans", "fuzzy"}, default="kmeans"
        Whether EM starts from k-means or from fuzzy c-means, on standardised features.
    fuzziness : float, default=1.2
        The exponent of fuzzy c-means. The usual 2 draws every centre to the mean when there are dozens of features.
    max_iter : int, default=20
        The most EM iterations.
    tol : float, default=0.0
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    regularisation : float, default=0.01
        The share of each feature's variance, over all classes, that is added to every Gaussian's.
    ppca_rank : int, default=4
        The principal directions that each "ppca" component keeps.
    n_heaviest : int, optional
        Use only this many components, those of largest weight. Changing it needs no new fit.
    max_frames : int or None, default=200000
        Fit each class to a random sample of this many frames if it has more.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    models_ : list
        The fitted model of each class.

    References
    ----------
    Trabelsi, Ben Ayed and Ellouze, "Comparison between GMM-SVM Sequence Kernel and GMM: Application to Speech
    Emotion Recognition".

    Examples
    --------
    >>> seqkern.GMMClassifier(2).fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """

    n_components: Count = 64
    _: KW_ONLY
    covariance_type: CovarianceType = "diag"
    init: Init = "kmeans"
    fuzziness: Fuzziness = FUZZINESS
    max_iter: Count = 20
    tol: NonNegative = 0.0
    regularisation: NonNegative = 1e-2
    ppca_rank: Count = 4
    n_heaviest: Count | None = None
    max_frames: Count | None = 200_000
    random_state: Seed = 0

    def continue_fit(self, X: Sequences, y: Any) -> Self:
        """Go on to a raised `max_iter`, and end as a fresh fit would.

        Parameters
        ----------
        X : list of sequences
            What `fit` was given.
        y : array of shape (n_sequences,)
            The same labels.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        classes, targets = np.unique(label_array(y, len(X)), return_inverse=True)
        if not np.array_equal(classes, self.classes_):
            raise SeqkernError("continue_fit needs the sequences and labels that fit was given.")
        self._fit(X, targets, resume=True)
        return self

    def _fit(self, X: Sequences, targets: Array, resume: bool = False) -> None:
        arrays = frame_arrays(X)
        scale, settings = scaling_of(arrays).scale, self._settings("n_heaviest")

        def fit(index: int, members: list[Array]) -> GaussianMixture:
            frames = sample_frames(members, self.max_frames, self._seed)
            if resume:
                return self.models_[index].set_params(**settings).continue_fit(frames, scale=scale)
            return GaussianMixture(**settings).fit(frames, scale=scale)

        self._fit_classes(arrays, targets, fit)

    def _scores(self, X: Sequences) -> Array:
        return _mixture_scores([heaviest(model.mixture, self.n_heaviest) for model in self.models_], X)


@with_init
class VariationalGMMClassifier(GenerativeClassifier):
    """One `VariationalGaussianMixture` for each class, which ignores the order of the frames.

    It takes arrays of shape (n_frames, n_features). A class's score is the mean log-likelihood of a frame,
    and the classes have equal priors.

    Parameters
    ----------
    n_components : int, default=64
        The most Gaussians for each class.
    covariance_type : {"diag", "full"}, default="diag"
        The form of each component's covariance.
    init : {"kmeans", "fuzzy"}, default="kmeans"
        Whether EM starts from k-means or from fuzzy c-means, on standardised features.
    max_iter : int, default=50
        The most EM iterations.
    tol : float, default=0.0
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    concentration : float, optional
        The Dirichlet prior's count for each component. Smaller values leave more of them empty. The
        default is 1 / n_components.
    regularisation : float, default=0.01
        The share of each feature's variance, over all classes, that is added to every Gaussian's.
    max_frames : int or None, default=200000
        Fit each class to a random sample of this many frames if it has more.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    models_ : list
        The fitted model of each class.
    components_kept_ : list of int
        How many components each class's mixture uses.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.VariationalGMMClassifier(4).fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """

    n_components: Count = 64
    _: KW_ONLY
    covariance_type: Literal["diag", "full"] = "diag"
    init: Init = "kmeans"
    max_iter: Count = 50
    tol: NonNegative = 0.0
    concentration: Positive | None = None
    regularisation: NonNegative = 1e-2
    max_frames: Count | None = 200_000
    random_state: Seed = 0

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        scale, settings = scaling_of(arrays).scale, self._settings()

        def fit(_: int, members: list[Array]) -> VariationalGaussianMixture:
            frames = sample_frames(members, self.max_frames, self._seed)
            return VariationalGaussianMixture(**settings).fit(frames, scale=scale)

        self._fit_classes(arrays, targets, fit)
        self.components_kept_ = [model.n_components_kept_ for model in self.models_]
        self.chosen_ = {
            "components kept": dict(zip(map(str, self.classes_), self.components_kept_, strict=True))
        }

    def _scores(self, X: Sequences) -> Array:
        return _mixture_scores([model.mixture for model in self.models_], X)


def _mixture_scores(mixtures: list[Mixture], X: Sequences) -> Array:
    stacked = Mixture(*map(np.stack, zip(*mixtures, strict=True)))
    return mean_log_likelihoods(stacked, frame_arrays(X, stacked.means.shape[2]))
