"""A sequence as the means of a background mixture, adapted to it (Reynolds 2000; Campbell 2006)."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer, StatelessTransformer
from seqkern.core.parameters import Count, NonNegative, Positive, Seed, check_parameters, with_init
from seqkern.core.records import Array, Framing, Sequences, with_data
from seqkern.core.threads import blocks
from seqkern.mixtures.em import Init
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.statistics import heaviest, sequence_statistics

SEQUENCES_AT_ONCE = 1024


@with_init
class BackgroundStatistics(SequenceTransformer):
    """Fit one diagonal mixture to all frames, and give each sequence's statistics under it, for `Supervector`.

    A sequence becomes an array of shape (n_components, 1 + n_features): each component's posterior count Σγ,
    and then √weight × Σγ(x − μ) / σ.

    Parameters
    ----------
    n_components : int, default=32
        The number of Gaussians in the background mixture.
    max_iter : int, default=10
        The most EM iterations.
    tol : float, default=0.0
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    init : {"kmeans", "fuzzy"}, default="kmeans"
        Whether EM starts from k-means or from fuzzy c-means, on standardised features.
    regularisation : float, default=0.001
        The share of each feature's variance that is added to every component's, so that none collapses.
    n_heaviest : int, optional
        Use only this many components, those of largest weight. Changing it needs no new fit.
    max_frames : int or None, default=200000
        Fit to a random sample of this many frames if there are more.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    model_ : GaussianMixture
        The background mixture.

    References
    ----------
    Trabelsi, Ben Ayed and Ellouze, "Comparison between GMM-SVM Sequence Kernel and GMM: Application to Speech
    Emotion Recognition".

    Examples
    --------
    >>> seqkern.BackgroundStatistics(4).fit_transform(X).shape
    (24, 4, 3)
    """

    stage = "embed"

    n_components: Count = 32
    _: KW_ONLY
    max_iter: Count = 10
    tol: NonNegative = 0.0
    init: Init = "kmeans"
    regularisation: NonNegative = 1e-3
    n_heaviest: Count | None = None
    max_frames: Count | None = 200_000
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        frames = self._frames(X)
        self.model_ = GaussianMixture(**self._settings()).fit(frames)
        return self

    def continue_fit(self, X: Sequences, y: Any = None) -> Self:
        """Go on to a raised `max_iter`, and end as a fresh fit would.

        Parameters
        ----------
        X : list of sequences
            What `fit` was given.
        y : ignored
            It is there because scikit-learn passes it.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        self.model_.set_params(**self._settings()).continue_fit(self._frames(X))
        return self

    def transform(self, X: Sequences) -> Array:
        check_is_fitted(self)
        mixture = heaviest(self.model_.mixture, self.n_heaviest)
        n_components, n_features = mixture.means.shape
        arrays = frame_arrays(X, n_features)
        statistics = np.empty((len(arrays), n_components, 1 + n_features), np.float32)
        for cut in blocks(len(arrays), SEQUENCES_AT_ONCE):
            counts, first = sequence_statistics(mixture, arrays[cut])
            statistics[cut, :, 0] = counts
            np.multiply(
                first, np.sqrt(mixture.weights, dtype=np.float32)[:, None], out=statistics[cut, :, 1:]
            )
        return with_data(X, statistics, "frames", framing=Framing())

    def _frames(self, X: Sequences) -> Array:
        check_parameters(self)
        return sample_frames(frame_arrays(X), self.max_frames, self._seed)

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "n_heaviest"}


@with_init
class Supervector(StatelessTransformer):
    """A sequence as the background mixture's means, adapted to it and laid end to end.

    It follows `BackgroundStatistics`. Each mean is given as its MAP shift from the background's, times
    √weight / σ, so that the squared distance between two supervectors is twice an upper bound on the
    divergence between their mixtures.

    Parameters
    ----------
    relevance : float, default=16
        The count of frames at which a mean moves halfway to the sequence's own.

    References
    ----------
    Trabelsi, Ben Ayed and Ellouze, "Comparison between GMM-SVM Sequence Kernel and GMM: Application to Speech
    Emotion Recognition".

    Examples
    --------
    >>> statistics = seqkern.BackgroundStatistics(4).fit_transform(X)
    >>> seqkern.Supervector().transform(statistics).shape
    (24, 8)
    """

    relevance: Positive = 16

    def transform(self, X: Sequences) -> Array:
        check_parameters(self)
        arrays = frame_arrays(X)
        vectors = np.empty((len(arrays), arrays[0][:, 1:].size), np.float32)
        for vector, statistics in zip(vectors, arrays, strict=True):
            vector[:] = (statistics[:, 1:] / (statistics[:, :1] + self.relevance)).ravel()
        return with_data(X, vectors, "vector")
