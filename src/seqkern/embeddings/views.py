"""The embedding of `auto`: frames made ready, and then several vectors a sequence, one for each kernel."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import Batch, by_sequence, frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, records_of, take, with_data
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.embeddings.convolutions import RandomConvolutions
from seqkern.embeddings.fisher import SEQUENCES_A_TASK, SubspaceFisherVectors
from seqkern.embeddings.quantiles import IntervalQuantiles
from seqkern.embeddings.summaries import contour_statistics, log_moments, relative_time, resample_frames
from seqkern.features.spectra import with_deltas
from seqkern.features.standardize import Standardize

# Values are left almost as they are within this many robust deviations, and compressed beyond.
_KNEE = 2.0
_SAMPLE_FRAMES = 20_000

View = Literal[
    "fisher",
    "centred",
    "slow",
    "outline",
    "covariance",
    "statistics",
    "convolutions",
    "excess",
    "quantiles",
    "level",
]
FOR_AUDIO: list[View] = ["fisher", "centred", "slow", "covariance", "convolutions", "level"]
FOR_SERIES: list[View] = ["fisher", "outline", "covariance", "convolutions", "excess", "quantiles"]

# What each Fisher view makes of a sequence before its mixtures see it.
_FISHER_INPUTS: dict[str, Callable[[Array], Array]] = {
    "fisher": lambda frames: frames,
    "centred": lambda frames: frames - frames.mean(axis=0),
    "slow": lambda frames: resample_frames(frames, max(len(frames) // 4, 2)),
    "outline": lambda frames: resample_frames(frames, 32),
}
# Scales and mixtures are learnt from a random sample of sequences with about this many values in all.
MAX_TRAINING_VALUES = 10_000_000
# For more sequences than this, the vectors get shorter, so that they take no more memory.
MOST_AT_FULL_SIZE = 14_000
# Short sequences are embedded more at a time, where that leaves enough tasks to share among threads.
FRAMES_A_TASK, LEAST_TASKS = 16_000, 4
COVARIANCE_AXES, COVARIANCE_FLOOR = 48, 0.05
LEVEL_STEPS = 16


@with_init
class FramePreparation(SequenceTransformer):
    """Standardise frames, narrow very wide ones to their principal axes, and compress outlying values.

    Parameters
    ----------
    max_features : int, default=96
        Wider frames are projected onto this many principal axes.
    compress : bool, default=True
        Compress the values that lie far from the median, as series with spikes or heavy tails need.
    random_state : int, RandomState or None, default=0
        Seeds the sample of frames, and the search for those axes.

    Attributes
    ----------
    axes_ : array of shape (n_features, max_features) or None
        The principal axes, if the frames were too wide.
    centre_, spread_ : array
        Each feature's median, and the distance from it at which compression sets in.

    Examples
    --------
    >>> preparation = seqkern.FramePreparation().fit(X)
    >>> float(preparation.transform([np.full((1, 2), 1e6)])[0].max().round())
    11.0
    """

    max_features: Count = 96
    _: KW_ONLY
    compress: bool = True
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        self.scaling_ = Standardize(bound=None).fit(arrays)
        [frames] = self.scaling_.transform([sample_frames(arrays, _SAMPLE_FRAMES, self._seed)])
        self.axes_ = None
        if self.n_features_in_ > self.max_features:
            from sklearn.utils.extmath import randomized_svd

            with one_blas_thread():
                _, sizes, axes = randomized_svd(frames, self.max_features, n_iter=3, random_state=self._seed)
                # One factor for all, so that the weak axes stay weak.
                self.axes_ = (axes.T * np.sqrt(len(frames) / (np.mean(sizes**2) or 1))).astype(np.float32)
                frames = frames @ self.axes_
        low, self.centre_, high = np.quantile(frames, [0.25, 0.5, 0.75], axis=0).astype(np.float32)
        # The quartiles of a feature that is mostly constant say nothing of its range.
        self.spread_ = _KNEE * np.where(high - low > 1e-4, (high - low) / 1.35, 1).astype(np.float32)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        return with_data(X, self.both_forms(frame_arrays(X))[1], "frames")

    def both_forms(self, arrays: list[Array]) -> tuple[list[Array], list[Array]]:
        """Give the frames before their outliers are compressed, and after.

        Parameters
        ----------
        arrays : list of arrays of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        plain, tamed : list of float32 arrays
        """
        # Deltas are taken in float32, so a large offset has to go first.
        plain = [frames.clip(-1e12, 1e12).astype(np.float32) for frames in self.scaling_.transform(arrays)]
        if self.axes_ is not None:
            plain = list(thread_map(lambda frames: frames @ self.axes_, plain))
        if not self.compress:
            return plain, plain
        return plain, [np.arcsinh((frames - self.centre_) / self.spread_) for frames in plain]


@with_init
class Views(SequenceTransformer):
    """Frames of any kind and in any units to a dict of vectors, one for each kernel of `KernelSumSVM`.

    Parameters
    ----------
    views : sequence of str, optional
        "fisher" is `SubspaceFisherVectors` of the frames with their deltas. "centred" is the same about each
        sequence's mean, "slow" at a quarter of the frame rate, and "outline" at 32 frames a sequence.
        "covariance" is the log-Euclidean covariance, and "statistics" has each feature's mean, deviation,
        extremes, slope and bend. "convolutions" and "excess" come from `RandomConvolutions`, and "quantiles" from
        `IntervalQuantiles`. "level" is how loud the recording was. By default, records that have
        their audio get one choice of these, and series another.
    n_subspaces : int, default=24
        The number of mixtures behind "fisher". The other Fisher views have half as many.
    n_features : int, default=10
        How many features each mixture draws.
    n_components : int, default=32
        The number of diagonal Gaussians in each mixture.
    max_lag : int, default=6
        How far, in frames, a drawn feature may be shifted.
    time : bool, default=True
        Give the mixtures each frame's relative place in its sequence as a further feature.
    n_convolutions : int, default=2000
        The number of random convolutions.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    views_ : list of str
        The views that are made.

    Examples
    --------
    >>> sorted(seqkern.Views(n_subspaces=2).fit_transform(X)[0])
    ['convolutions', 'covariance', 'excess', 'fisher', 'outline', 'quantiles']
    """

    views: Annotated[Sequence[View], Field(min_length=1)] | None = None
    _: KW_ONLY
    n_subspaces: Count = 24
    n_features: Count = 10
    n_components: Count = 32
    max_lag: Whole = 6
    time: bool = True
    n_convolutions: Count = 2000
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays, records = frame_arrays(X), records_of(X)
        levels = [record.level for record in records if record.level is not None]
        is_series = records[0].audio is None
        views = self.views or (FOR_SERIES if is_series else FOR_AUDIO)
        self.views_ = [view for view in views if view != "level" or levels]
        self.levels_ = np.linspace(min(levels), max(levels), LEVEL_STEPS) if levels else None
        order = np.random.default_rng(self._seed).permutation(len(arrays))
        count = 1 + np.searchsorted(np.cumsum([arrays[index].size for index in order]), MAX_TRAINING_VALUES)
        sample, size = take(arrays, order[:count]), min(MOST_AT_FULL_SIZE / len(arrays), 1)

        self.preparation_ = FramePreparation(compress=is_series, random_state=self._seed).fit(sample)
        plain, tamed = self.preparation_.both_forms(sample)
        self.scaling_, moving = _learn_scaling("fisher", tamed)
        self.axes_ = _principal_axes(moving) if "covariance" in self.views_ else None
        self.fishers_ = {
            view: self._fit_fisher(view, tamed, moving, size)
            for view in self.views_
            if view in _FISHER_INPUTS
        }
        self.convolutions_ = self.quantiles_ = None
        if {"convolutions", "excess"} & set(self.views_):
            n_convolutions, excess = math.ceil(size * self.n_convolutions), "excess" in self.views_
            self.convolutions_ = RandomConvolutions(
                n_convolutions, excess=excess, random_state=self._seed
            ).fit(plain)
        if "quantiles" in self.views_:
            self.quantiles_ = IntervalQuantiles(random_state=self._seed).fit(plain)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays, levels = frame_arrays(X, self.preparation_.n_features_in_), [r.level for r in records_of(X)]
        n_fitting = FRAMES_A_TASK * len(arrays) // sum(map(len, arrays))
        size = max(min(n_fitting, -(-len(arrays) // LEAST_TASKS), 4 * SEQUENCES_A_TASK), SEQUENCES_A_TASK)
        parts = thread_map(lambda some: self._embed(arrays[some], levels[some]), blocks(len(arrays), size))
        return with_data(X, [views for part in parts for views in part], "parts")

    def _fit_fisher(self, view: str, tamed: list[Array], moving: list[Batch], size: float) -> list[Any]:
        scaling, own = (self.scaling_, moving) if view == "fisher" else _learn_scaling(view, tamed)
        fisher = SubspaceFisherVectors(
            math.ceil(size * self.n_subspaces / (1 if view == "fisher" else 2)),
            n_features=self.n_features,
            n_components=self.n_components,
            max_lag=self.max_lag,
            time=self.time,
            random_state=None if self._seed is None else self._seed + list(_FISHER_INPUTS).index(view),
        )
        return [scaling, fisher.fit([frames for batch in own for frames in batch])]

    def _embed(self, arrays: list[Array], levels: list[Any]) -> list[dict[str, Array]]:
        # What treats each frame alone gets them all in one piece, since every call costs a turn at the interpreter.
        batch = Batch.of(arrays)
        plain, tamed = (batch.split(form) for [form] in self.preparation_.both_forms([batch.values]))
        moving = _scaled(self.scaling_, _with_deltas("fisher", tamed))
        views: dict[str, Any] = {}
        for view, (scaling, fisher) in self.fishers_.items():
            own = moving if view == "fisher" else _scaled(scaling, _with_deltas(view, tamed))
            views[view] = fisher.embed(own)
        if self.axes_ is not None:
            times = np.concatenate([relative_time(length) for length in moving.lengths])
            timed = moving.split(np.column_stack([moving.values @ self.axes_, times]))
            views["covariance"] = log_moments(timed, COVARIANCE_FLOOR).astype(np.float32)
        if "statistics" in self.views_:
            views["statistics"] = np.array([contour_statistics(frames) for frames in moving])
        if self.convolutions_ is not None:
            pooled = self.convolutions_.transform(plain)
            views |= {view: [each[view] for each in pooled] for view in pooled[0] if view in self.views_}
        if self.quantiles_ is not None:
            views["quantiles"] = self.quantiles_.transform(plain)
        if self.levels_ is not None and "level" in self.views_:
            views["level"] = _bumps(np.array(levels, float), self.levels_)
        return by_sequence(views)


def _with_deltas(view: str, arrays: list[Array]) -> Batch:
    return Batch.of([with_deltas(_FISHER_INPUTS[view](frames), 2) for frames in arrays])


def _scaled(scaling: Standardize, batch: Batch) -> Batch:
    return Batch(scaling.transform([batch.values])[0], batch.offsets)


def _learn_scaling(view: str, arrays: list[Array]) -> tuple[Standardize, list[Batch]]:
    """The scaling of a Fisher view's frames, and those frames."""
    batches = list(
        thread_map(lambda some: _with_deltas(view, arrays[some]), blocks(len(arrays), SEQUENCES_A_TASK))
    )
    scaling = Standardize().fit([batch.values for batch in batches])
    return scaling, list(thread_map(partial(_scaled, scaling), batches))


def _principal_axes(batches: list[Batch]) -> Array:
    moments = sum(thread_map(lambda batch: (batch.values.T @ batch.values).astype(float), batches))
    with one_blas_thread():
        return np.linalg.eigh(moments)[1][:, -COVARIANCE_AXES:].astype(np.float32, order="C")


def _bumps(levels: Array, steps: Array) -> Array:
    """How near each level is to each of the `steps`, so that a linear kernel can tell any number of levels apart."""
    width = max(steps[2] - steps[0], 0.5)
    return np.exp(-0.5 * ((levels.clip(steps[0], steps[-1])[:, None] - steps) / width) ** 2)
