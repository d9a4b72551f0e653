"""The embedding of `auto`: several vectors a sequence, one for each kernel."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, Whole, check_parameters
from seqkern.core.records import Array, Sequences, with_data
from seqkern.core.threads import blocks, thread_map
from seqkern.embeddings.fisher import SEQUENCES_A_TASK, SubspaceFisherVectors
from seqkern.embeddings.summaries import contour_statistics, log_moments, relative_time
from seqkern.features.scaling import Standardize
from seqkern.features.spectra import with_deltas

View = Literal["fisher", "covariance", "statistics"]

# Scales and mixtures are learnt from a random sample of sequences with about this many values in all.
MAX_TRAINING_VALUES = 10_000_000
COVARIANCE_AXES, COVARIANCE_FLOOR = 48, 0.05


class Views(SequenceTransformer):
    """Frames of any kind and in any units to a dict of vectors, one for each kernel of `KernelSumSVM`.

    Frames are joined by their deltas and accelerations, and standardised.

    Parameters
    ----------
    views : sequence of {"fisher", "covariance", "statistics"}, default=("fisher", "covariance", "statistics")
        "fisher" is `SubspaceFisherVectors`, which takes the other parameters. "covariance" is the log-
        Euclidean covariance along the leading principal axes. "statistics" has each feature's mean,
        deviation, extremes, slope and bend.
    n_subspaces : int, default=24
        The number of mixtures behind the Fisher vectors.
    n_features : int, default=10
        How many features each mixture draws. With fewer to draw from, some come again at other lags.
    n_components : int, default=32
        The number of diagonal Gaussians in each mixture.
    max_lag : int, default=6
        How far, in frames, a drawn feature may be shifted. The mixtures' own limits rise evenly from 0 to
        this.
    time : bool, default=True
        Give the mixtures each frame's relative place in its sequence as a further feature.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Examples
    --------
    >>> list(seqkern.Views(n_subspaces=2).fit_transform(X)[0])
    ['fisher', 'covariance', 'statistics']
    """

    def __init__(
        self,
        views: Annotated[Sequence[View], Field(min_length=1)] = ("fisher", "covariance", "statistics"),
        *,
        n_subspaces: Count = 24,
        n_features: Count = 10,
        n_components: Count = 32,
        max_lag: Whole = 6,
        time: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.views = views
        self.n_subspaces = n_subspaces
        self.n_features = n_features
        self.n_components = n_components
        self.max_lag = max_lag
        self.time = time
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays = frame_arrays(X)
        order = np.random.default_rng(self._seed).permutation(len(arrays))
        count = 1 + np.searchsorted(np.cumsum([arrays[index].size for index in order]), MAX_TRAINING_VALUES)
        sample = [arrays[index] for index in order[:count]]
        # Deltas are taken in float32, so a large offset has to go first.
        self.static_scaling_ = Standardize().fit(sample)
        self.scaling_ = Standardize().fit(self._with_deltas(sample))
        sample = self.scaling_.transform(self._with_deltas(sample))
        self.axes_ = self.fisher_ = None
        if "covariance" in self.views:
            frames = np.concatenate(sample)
            [(_, axes)] = thread_map(lambda f: np.linalg.eigh(f.T @ f), [frames])
            self.axes_ = np.ascontiguousarray(axes[:, -COVARIANCE_AXES:])
        if "fisher" in self.views:
            options = {name: value for name, value in self.get_params().items() if name != "views"}
            self.fisher_ = SubspaceFisherVectors(**options).fit(sample)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays = frame_arrays(X, len(self.static_scaling_.mean_))
        parts = thread_map(lambda part: self._embed(arrays[part]), blocks(len(arrays), SEQUENCES_A_TASK))
        return with_data(X, [views for part in parts for views in part], "parts")

    def _with_deltas(self, arrays: list[Array]) -> list[Array]:
        return [
            with_deltas(frames.astype(np.float32), 2) for frames in self.static_scaling_.transform(arrays)
        ]

    def _embed(self, arrays: list[Array]) -> list[dict[str, Array]]:
        arrays = self.scaling_.transform(self._with_deltas(arrays))
        views = {}
        if self.fisher_ is not None:
            views["fisher"] = self.fisher_.transform(arrays)
        if self.axes_ is not None:
            timed = (np.column_stack([frames @ self.axes_, relative_time(len(frames))]) for frames in arrays)
            views["covariance"] = np.array(
                [log_moments(frames, COVARIANCE_FLOOR) for frames in timed], np.float32
            )
        if "statistics" in self.views:
            views["statistics"] = np.array([contour_statistics(frames) for frames in arrays])
        return [dict(zip(views, vectors, strict=True)) for vectors in zip(*views.values(), strict=True)]
