"""Fixed-length patterns from the outer product `Σ_t x_t x_tᵀ` of a sequence's frames."""

from typing import Any

import numpy as np

from seqkern.embeddings.mappings import as_patterns, frames_around
from seqkern.estimators import StatelessTransformer
from seqkern.features.onset import anchors_of
from seqkern.parallel import one_blas_thread
from seqkern.parameters import Count, Whole
from seqkern.sequences import Array, Sequences, frame_arrays


class OuterProduct(StatelessTransformer):
    """The upper triangle of the whole sequence's outer product.

    Args:
        average: Divide by the number of frames.
        constant: Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.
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
    """One outer product ahead of the vowel onset and one from it on. A region with no frames gives zeros."""

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(self._two_triangles(frame_arrays(X), anchors_of(X))))

    def _two_triangles(self, arrays: list[Array], anchors: list[int]) -> Array:
        pairs = zip(arrays, anchors, strict=True)
        regions = [part for frames, anchor in pairs for part in np.split(frames, [anchor])]
        return self._triangles(regions).reshape(len(arrays), -1)


class AugmentedPattern(MultipleOuterProducts):
    """`MultipleOuterProducts`, followed by the `before` frames ahead of the onset and the `after` from it on."""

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
