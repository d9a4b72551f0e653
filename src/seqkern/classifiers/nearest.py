"""Classifiers that go by what is nearest: reference vectors for each frame, or whole sequences under warping."""

from dataclasses import KW_ONLY

import numpy as np

from seqkern.clustering.kmeans import kmeans, nearest_centres, shifted
from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Seed, Share, with_init
from seqkern.core.records import Array, Sequences, take
from seqkern.core.threads import blocks
from seqkern.kernels.warping import warping_distances
from seqkern.mixtures.scaling import scaling_of

_VQ_FRAMES_A_CLASS = 50_000
_SEQUENCES_A_BLOCK = 512


class _DistortionClassifier(SequenceClassifier):
    """Scores a class by minus the frames' mean squared distance to its nearest reference.

    Distances are in units of the references' total variance, so scores don't depend on the features' units.
    """

    def _keep(self, references: list[Array]) -> None:
        pooled = Batch.of(references)
        self.origin_ = pooled.values.mean(axis=0, dtype=np.float64)
        self.references_, self.offsets_ = shifted(pooled.values, self.origin_), pooled.offsets
        self.variance_ = float(self.references_.var(axis=0, dtype=np.float64).sum()) or 1.0

    def _scores(self, X: Sequences) -> Array:
        arrays = frame_arrays(X, len(self.origin_))
        distortions = [
            self._distortions(Batch.of(arrays[some])) for some in blocks(len(arrays), _SEQUENCES_A_BLOCK)
        ]
        return -np.concatenate(distortions) / self.variance_

    def _distortions(self, batch: Batch) -> Array:
        frames = shifted(batch.values, self.origin_)
        columns = []
        for references in Batch(self.references_, self.offsets_):
            errors = frames - references[nearest_centres(frames, references)[0]]
            columns.append(
                np.add.reduceat(np.einsum("td,td->t", errors, errors, dtype=np.float64), batch.offsets[:-1])
            )
        return np.column_stack(columns) / batch.lengths[:, None]


@with_init
class NearestFrameClassifier(_DistortionClassifier):
    """Choose the class whose training frames lie nearest to the sequence's frames.

    A class's score is minus the mean squared distance from a frame to the nearest of that class's frames.

    Parameters
    ----------
    max_frames : int, default=500000
        Training on more frames than this is refused, since prediction would be too slow.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.NearestFrameClassifier().fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """

    _: KW_ONLY
    max_frames: Count = 500_000

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        if (n_frames := sum(map(len, arrays))) > self.max_frames:
            raise SeqkernError(
                f"The nearest-frame classifier would compare every new frame with {n_frames:,} training frames "
                f"({4 * n_frames * arrays[0].shape[1] / 1e6:,.0f} MB), and max_frames is {self.max_frames:,}. "
                "Use the method vq, which keeps a small codebook for each class."
            )
        self._keep([np.concatenate(group) for group in _by_class(arrays, targets)])


@with_init
class VQClassifier(_DistortionClassifier):
    """Choose the class whose codebook distorts the sequence's frames least.

    A class's score is minus the mean squared distance from a frame to the nearest of that class's centres.

    Parameters
    ----------
    n_clusters : int, default=64
        The number of k-means centres for each class.
    max_iter : int, default=30
        The most k-means iterations.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.VQClassifier(4).fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """

    n_clusters: Count = 64
    _: KW_ONLY
    max_iter: Count = 30
    random_state: Seed = 0

    def _fit(self, X: Sequences, targets: Array) -> None:
        rng = np.random.default_rng(self._seed)
        samples = (
            sample_frames(group, _VQ_FRAMES_A_CLASS, rng) for group in _by_class(frame_arrays(X), targets)
        )
        self._keep([kmeans(s, self.n_clusters, max_iter=self.max_iter, seed=self._seed)[0] for s in samples])


def _by_class(arrays: list[Array], targets: Array) -> list[list[Array]]:
    return [take(arrays, np.flatnonzero(targets == target)) for target in range(targets.max() + 1)]


@with_init
class DTWClassifier(SequenceClassifier):
    """Choose the class whose nearest training sequences lie closest under dynamic time warping.

    It takes arrays of shape (n_frames, n_features), and warps all features together. A class's score is minus
    the logarithm of the mean distance to its `n_neighbors` nearest sequences. The model keeps every training frame.

    Parameters
    ----------
    n_neighbors : int, default=1
        How many sequences of each class count. With 1, this is the usual nearest-neighbour rule.
    window : float, default=1.0
        How far a warping path may stray from the diagonal, as a share of the length. 1 leaves it free.
    max_frames : int, default=500000
        Training on more frames than this is refused, since prediction would be too slow.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.

    Examples
    --------
    >>> seqkern.DTWClassifier().fit(X[2:], y[2:]).predict(X[:2]).tolist()
    ['up', 'down']
    """

    n_neighbors: Count = 1
    _: KW_ONLY
    window: Share = 1.0
    max_frames: Count = 500_000

    def _fit(self, X: Sequences, targets: Array) -> None:
        batch = Batch.of(frame_arrays(X))
        if len(batch.values) > self.max_frames:
            raise SeqkernError(
                f"DTW would compare every new frame with {len(batch.values):,} training frames, and max_frames is "
                f"{self.max_frames:,}. Use the method auto, whose model doesn't grow with the data."
            )
        # One scale for all features, so that distances keep their order and fit in float32.
        self.origin_, scales = scaling_of([batch.values])
        self.unit_ = float(scales.max())
        self.frames_, self.offsets_, self.targets_ = self._scaled(batch.values), batch.offsets, targets

    def _scaled(self, frames: Array) -> Array:
        return ((frames - self.origin_) / self.unit_).clip(-1e9, 1e9).astype(np.float32)

    def _scores(self, X: Sequences) -> Array:
        queries = [self._scaled(frames) for frames in frame_arrays(X, len(self.origin_))]
        distances = warping_distances(queries, list(Batch(self.frames_, self.offsets_)), self.window)
        by_class = (np.sort(distances[:, self.targets_ == target]) for target in range(len(self.classes_)))
        return -np.log(np.column_stack([d[:, : self.n_neighbors].mean(axis=1) for d in by_class]) + 1e-20)
