"""Nearest neighbours under dynamic time warping."""

import numpy as np

from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Share
from seqkern.core.records import Array, Sequences
from seqkern.kernels.warping import warping_distances
from seqkern.mixtures.scaling import scaling_of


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

    def __init__(self, n_neighbors: Count = 1, *, window: Share = 1.0, max_frames: Count = 500_000) -> None:
        self.n_neighbors = n_neighbors
        self.window = window
        self.max_frames = max_frames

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
