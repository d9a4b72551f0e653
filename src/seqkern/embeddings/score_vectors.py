"""A sequence as its likelihoods under one Gaussian mixture for each training sequence."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import contents, frame_arrays
from seqkern.core.base import SequenceTransformer, StatelessTransformer
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Positive, check_parameters, with_init
from seqkern.core.records import Array, Sequences, with_data
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.gaussian_mixture import fit_small_mixture
from seqkern.mixtures.scaling import scaling_of
from seqkern.mixtures.statistics import mean_log_likelihoods

MAX_TRAINING_SEQUENCES = 5000
# A covariance matrix grows with the square of this.
MAX_FEATURES = 128


@with_init
class UtteranceMixtures(StatelessTransformer):
    """Fit a full-covariance Gaussian mixture to each sequence of frames, for `ScoreVectors`.

    Each output is a dict of `frames`, `weights`, `means` and `covariances`. Frames may have up to 128
    features.

    Parameters
    ----------
    n_components : int, default=2
        The number of Gaussians in each mixture.
    regularisation : float, default=0.1
        The share of the sequence's own variance that is added to every component's.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.UtteranceMixtures(3).transform(X)[0]["means"].shape
    (3, 2)
    """

    n_components: Count = 2
    _: KW_ONLY
    regularisation: Positive = 0.1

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
        return with_data(
            X, [{"frames": frames, **self._mixture(frames)._asdict()} for frames in arrays], "parts"
        )

    def _mixture(self, frames: Array) -> Mixture:
        return fit_small_mixture(frames, scaling_of([frames]), self.n_components, "full", self.regularisation)


class ScoreVectors(SequenceTransformer):
    """A sequence as the mean log-likelihood of its frames under each training sequence's mixture.

    It follows `UtteranceMixtures`, and takes up to 5,000 training sequences. Rounding aside, an entry depends
    only on its own two sequences.

    Attributes
    ----------
    weights_, means_, covariances_ : array
        The training mixtures, with one sequence along the first axis and one component along the second.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> mixtures = seqkern.UtteranceMixtures().transform(X)
    >>> seqkern.ScoreVectors().fit(mixtures[:20]).transform(mixtures[20:]).shape
    (4, 20)
    """

    learns = "columns"
    stage = "embed"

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
        return with_data(X, scores.astype(np.float32), "vector")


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
