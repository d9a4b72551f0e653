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
    """The upper triangle of the whole sequence's outer product; with `average`, over its number of frames."""

    def __init__(self, *, average: bool = False) -> None:
        self.average = average

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(_triangles(frame_arrays(X), self.average)))


class MultipleOuterProducts(StatelessTransformer):
    """One outer product ahead of the vowel onset and one from it on. A region with no frames gives zeros."""

    def __init__(self, *, average: bool = False) -> None:
        self.average = average

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(_two_triangles(frame_arrays(X), anchors_of(X), self.average)))


class AugmentedPattern(StatelessTransformer):
    """`MultipleOuterProducts`, followed by the `before` frames ahead of the onset and the `after` from it on."""

    def __init__(self, before: Whole = 10, after: Count = 10, *, average: bool = False) -> None:
        self.before = before
        self.after = after
        self.average = average

    def transform(self, X: Sequences) -> Any:
        arrays, anchors = frame_arrays(X), anchors_of(X)
        parts = zip(_two_triangles(arrays, anchors, self.average), arrays, anchors, strict=True)
        patterns = [
            np.append(products, frames_around(frames, anchor, self.before, self.after))
            for products, frames, anchor in parts
        ]
        return as_patterns(X, patterns)


def _triangles(regions: list[Array], average: bool) -> Array:
    upper = np.triu_indices(regions[0].shape[1])
    triangles = np.empty((len(regions), len(upper[0])), dtype=np.float32)
    with one_blas_thread():
        for row, region in enumerate(regions):
            frames = region.astype(np.float64)
            triangles[row] = (frames.T @ frames)[upper] / (max(len(frames), 1) if average else 1)
    return triangles


def _two_triangles(arrays: list[Array], anchors: list[int], average: bool) -> Array:
    regions = [
        part for frames, anchor in zip(arrays, anchors, strict=True) for part in np.split(frames, [anchor])
    ]
    return _triangles(regions, average).reshape(len(arrays), -1)
