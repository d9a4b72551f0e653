"""Classifiers that match each frame with the nearest of a class's reference vectors."""

import numpy as np

from seqkern.clustering.kmeans import kmeans, nearest_centres, shifted
from seqkern.clustering.sampling import sample_frames
from seqkern.errors import SeqkernError
from seqkern.estimators import SequenceClassifier
from seqkern.parallel import blocks
from seqkern.parameters import Count, Seed
from seqkern.sequences import Array, Batch, Sequences, frame_arrays, take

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
    """Every training frame is a reference. Training on more than `max_frames` is refused, as too slow to use."""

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
    """A class's references are the `n_clusters` k-means centres of its frames."""

    def __init__(self, n_clusters: Count = 64, *, max_iter: Count = 30, random_state: Seed = 0) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        rng = np.random.default_rng(self.random_state)
        samples = (
            sample_frames(group, _VQ_FRAMES_A_CLASS, rng) for group in _by_class(frame_arrays(X), targets)
        )
        self._keep(
            [kmeans(s, self.n_clusters, max_iter=self.max_iter, seed=self.random_state)[0] for s in samples]
        )


def _by_class(arrays: list[Array], targets: Array) -> list[list[Array]]:
    return [take(arrays, np.flatnonzero(targets == target)) for target in range(targets.max() + 1)]
