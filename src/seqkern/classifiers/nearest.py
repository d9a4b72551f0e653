"""Classifiers that match each frame with the nearest of a class's reference vectors."""

import numpy as np

from seqkern.clustering.kmeans import kmeans, nearest_centres, shifted
from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Seed
from seqkern.core.records import Array, Sequences, take
from seqkern.core.threads import blocks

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

    def __init__(self, *, max_frames: Count = 500_000) -> None:
        self.max_frames = max_frames

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        if (n_frames := sum(map(len, arrays))) > self.max_frames:
            raise SeqkernError(
                f"The nearest-frame classifier would compare every new frame with {n_frames:,} training frames "
                f"({4 * n_frames * arrays[0].shape[1] / 1e6:,.0f} MB), and max_frames is {self.max_frames:,}. "
                "Use the method vq, which keeps a small codebook for each class."
            )
        self._keep([np.concatenate(group) for group in _by_class(arrays, targets)])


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

    def __init__(self, n_clusters: Count = 64, *, max_iter: Count = 30, random_state: Seed = 0) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        rng = np.random.default_rng(self._seed)
        samples = (
            sample_frames(group, _VQ_FRAMES_A_CLASS, rng) for group in _by_class(frame_arrays(X), targets)
        )
        self._keep([kmeans(s, self.n_clusters, max_iter=self.max_iter, seed=self._seed)[0] for s in samples])


def _by_class(arrays: list[Array], targets: Array) -> list[list[Array]]:
    return [take(arrays, np.flatnonzero(targets == target)) for target in range(targets.max() + 1)]
