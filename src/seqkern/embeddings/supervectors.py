"""A sequence as the means of a background mixture, adapted to it (Reynolds 2000; Campbell 2006)."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.clustering.sampling import sample_frames
from seqkern.estimators import SequenceTransformer, StatelessTransformer
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.sample import Init
from seqkern.mixtures.statistics import heaviest, sequence_statistics
from seqkern.parallel import blocks
from seqkern.parameters import Count, NonNegative, Positive, Seed, check_parameters
from seqkern.sequences import Array, Sequences, carry, frame_arrays

SEQUENCES_AT_ONCE = 1024


class BackgroundStatistics(SequenceTransformer):
    """Fit a diagonal mixture to all frames; give each sequence's statistics under it, for `Supervector`.

    A sequence becomes `(n_components, 1 + n_features)`: each component's posterior count Σγ, then
    √weight × Σγ(x − μ) / σ. Parameters are those of `GaussianMixture`, and:

    Args:
        n_heaviest: Keep only this many components of the fitted mixture, those of largest weight.
            Changing it needs no new fit.

    Attributes:
        model_: The background mixture.
    """

    def __init__(
        self,
        n_components: Count = 32,
        *,
        max_iter: Count = 10,
        tol: NonNegative = 0.0,
        init: Init = "kmeans",
        regularisation: NonNegative = 1e-3,
        n_heaviest: Count | None = None,
        max_frames: Count | None = 200_000,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.regularisation = regularisation
        self.n_heaviest = n_heaviest
        self.max_frames = max_frames
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any = None) -> Self:
        frames = self._frames(X)
        self.model_ = GaussianMixture(**self._settings()).fit(frames)
        return self

    def continue_fit(self, X: Sequences, y: Any = None) -> Self:
        """Given what `fit` was given, go on to a raised `max_iter`, and end as a fresh fit would."""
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
            counts, first, _ = sequence_statistics(mixture, arrays[cut])
            statistics[cut, :, 0] = counts
            np.multiply(
                first, np.sqrt(mixture.weights, dtype=np.float32)[:, None], out=statistics[cut, :, 1:]
            )
        return carry(X, statistics)

    def _frames(self, X: Sequences) -> Array:
        check_parameters(self)
        return sample_frames(frame_arrays(X), self.max_frames, self.random_state)

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "n_heaviest"}


class Supervector(StatelessTransformer):
    """The MAP-adapted means of all components, end to end. It follows `BackgroundStatistics`.

    Each is given as its shift from the background mean, times √weight / σ, so that the squared distance
    between two supervectors is twice an upper bound on the divergence between their mixtures.

    Args:
        relevance: The count of frames at which a mean moves halfway to the sequence's own.
    """

    def __init__(self, relevance: Positive = 16) -> None:
        self.relevance = relevance

    def transform(self, X: Sequences) -> Array:
        check_parameters(self)
        arrays = frame_arrays(X)
        vectors = np.empty((len(arrays), arrays[0][:, 1:].size), np.float32)
        for vector, statistics in zip(vectors, arrays, strict=True):
            vector[:] = (statistics[:, 1:] / (statistics[:, :1] + self.relevance)).ravel()
        return carry(X, vectors)
