"""A sequence as its likelihoods under one Gaussian mixture for each training sequence."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.errors import SeqkernError
from seqkern.estimators import SequenceTransformer, StatelessTransformer
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.points import units_of
from seqkern.mixtures.short import fit_short
from seqkern.mixtures.statistics import mean_log_likelihoods
from seqkern.parameters import Count, Positive, check_parameters
from seqkern.sequences import Array, Sequences, carry, contents, frame_arrays

MAX_TRAINING_SEQUENCES = 5000
# A covariance matrix grows with the square of this.
MAX_FEATURES = 128


class UtteranceMixtures(StatelessTransformer):
    """Fit a full-covariance mixture to each sequence, for `ScoreVectors`.

    Each output is a dict of `frames`, `weights`, `means` and `covariances`.

    Args:
        n_components: The Gaussians in each mixture.
        regularisation: The share of the sequence's own variance that is added to every component's.
    """

    def __init__(self, n_components: Count = 2, *, regularisation: Positive = 0.1) -> None:
        self.n_components = n_components
        self.regularisation = regularisation

    def fit(self, X: Sequences, y: Any = None) -> Self:
        _refuse_too_many(len(X))
        return super().fit(X)

    def transform(self, X: Sequences) -> list[Any]:
        check_parameters(self)
        arrays = frame_arrays(X)
        if (n_features := arrays[0].shape[1]) > MAX_FEATURES:
            raise SeqkernError(
                f"Score vectors take up to {MAX_FEATURES} features, and these frames have {n_features}: each "
                f"covariance matrix would hold {n_features**2:,} numbers. Use supervector-svm."
            )
        return carry(X, [{"frames": frames, **self._mixture(frames)._asdict()} for frames in arrays])

    def _mixture(self, frames: Array) -> Mixture:
        return fit_short(frames, units_of([frames]), self.n_components, "full", self.regularisation)


class ScoreVectors(SequenceTransformer):
    """The mean log-likelihood of a sequence's frames under each training sequence's mixture, in their order.

    It follows `UtteranceMixtures`. Rounding aside, an entry depends only on its own two sequences.

    Attributes:
        weights_: `(n_training_sequences, n_components)`.
        means_: With one more axis, for the features.
        covariances_: With two more.
    """

    def fit(self, X: Sequences, y: Any = None) -> Self:
        _refuse_too_many(len(X))
        self.weights_, self.means_, self.covariances_ = (
            np.stack(_field(X, name)) for name in Mixture._fields
        )
        return self

    def transform(self, X: Sequences) -> Array:
        check_is_fitted(self)
        arrays = frame_arrays(_field(X, "frames"), self.means_.shape[2])
        scores = mean_log_likelihoods(Mixture(self.weights_, self.means_, self.covariances_), arrays)
        return carry(X, scores.astype(np.float32))


def _field(X: Sequences, name: str) -> list[Array]:
    items = contents(X)
    if not all(isinstance(item, dict) and name in item for item in items):
        raise SeqkernError("ScoreVectors needs a mixture for each sequence: put UtteranceMixtures first.")
    return [item[name] for item in items]


def _refuse_too_many(n_sequences: int) -> None:
    if n_sequences > MAX_TRAINING_SEQUENCES:
        raise SeqkernError(
            f"Score vectors take up to {MAX_TRAINING_SEQUENCES:,} training sequences. These {n_sequences:,} "
            f"would need {n_sequences**2:,} scores, each a pass over a sequence. Use supervector-svm or auto."
        )
