"""Fixed-length patterns from the outer product `Σ_t x_t x_tᵀ` of a sequence's frames."""

from typing import Any

import numpy as np

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import StatelessTransformer
from seqkern.core.parameters import Count, Whole
from seqkern.core.records import Array, Sequences
from seqkern.core.threads import one_blas_thread
from seqkern.embeddings.mappings import as_patterns, frames_around
from seqkern.features.onset import anchors_of


class OuterProduct(StatelessTransformer):
    """Frames to one vector, which is the upper triangle of the sum of each frame's outer product with itself.

    Parameters
    ----------
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.OuterProduct(constant=False).transform([np.array([[1.0, 2.0], [3.0, 0.0]])])
    array([[10.,  2.,  4.]], dtype=float32)
    """

    def __init__(self, *, average: bool = False, constant: bool = True) -> None:
        self.average = average
        self.constant = constant

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(self._triangles(frame_arrays(X))))

    def _triangles(self, regions: list[Array]) -> Array:
        upper = np.triu_indices(regions[0].shape[1] + self.constant)
        triangles = np.empty((len(regions), len(upper[0])), dtype=np.float32)
        with one_blas_thread():
            for row, region in enumerate(regions):
                frames = np.hstack([region, np.ones((len(region), int(self.constant)))])
                triangles[row] = (frames.T @ frames)[upper] / (max(len(frames), 1) if self.average else 1)
        return triangles


class MultipleOuterProducts(OuterProduct):
    """Frames to one vector, which holds an `OuterProduct` before the vowel onset and one from it on.

    It follows `OnsetDetector`. A region with no frames gives zeros.

    Parameters
    ----------
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> anchored = [seqkern.Utterance(frames, anchor=10) for frames in X]
    >>> seqkern.MultipleOuterProducts().transform(anchored)[0].data.shape
    (12,)
    """

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(self._two_triangles(frame_arrays(X), anchors_of(X))))

    def _two_triangles(self, arrays: list[Array], anchors: list[int]) -> Array:
        pairs = zip(arrays, anchors, strict=True)
        regions = [part for frames, anchor in pairs for part in np.split(frames, [anchor])]
        return self._triangles(regions).reshape(len(arrays), -1)


class AugmentedPattern(MultipleOuterProducts):
    """Frames to one vector, which holds `MultipleOuterProducts` and then the frames around the vowel onset.

    It follows `OnsetDetector`.

    Parameters
    ----------
    before : int, default=10
        The number of frames taken ahead of the vowel onset.
    after : int, default=10
        The number of frames taken from the vowel onset on.
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> anchored = [seqkern.Utterance(frames, anchor=10) for frames in X]
    >>> seqkern.AugmentedPattern(3, 5).transform(anchored)[0].data.shape
    (28,)
    """

    def __init__(
        self, before: Whole = 10, after: Count = 10, *, average: bool = False, constant: bool = True
    ) -> None:
        self.before = before
        self.after = after
        self.average = average
        self.constant = constant

    def transform(self, X: Sequences) -> Any:
        arrays, anchors = frame_arrays(X), anchors_of(X)
        parts = zip(self._two_triangles(arrays, anchors), arrays, anchors, strict=True)
        patterns = [
            np.append(products, frames_around(frames, anchor, self.before, self.after))
            for products, frames, anchor in parts
        ]
        return as_patterns(X, patterns)
