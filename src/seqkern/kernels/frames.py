"""Kernels between frames. Each is one float32 matrix product of lifted frames, then a function of its entries."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numba import njit
from scipy.sparse import csc_array

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map
from seqkern.kernels.polynomial import monomials

KernelName: TypeAlias = Literal["gaussian", "polynomial", "linear"]

# A tile of kernel values stays in the second-level cache.
_TILE_MEMBERS = 192
_TILE_POINTS = 1024
# Past this, float32 rounding in the Gaussian kernel's exponent would be as large as the exponent of a near pair.
_MAX_EXPONENT = 1e6


@dataclass(frozen=True, eq=False)
class FrameKernel:
    """`exp(-gamma‖x-y‖²)`; `(x·y + 1) ** degree`, normalised to a unit diagonal; or `(x - origin)·(y - origin)`.

    `origin` should lie among the frames: the Gaussian kernel keeps its digits by measuring from there.
    """

    name: KernelName
    origin: Array
    gamma: float = 1.0
    degree: int = 2

    def gram(self, left: Array, right: Array) -> Array:
        """`(len(left), len(right))` in float32."""
        return self._finish(self._lift(left) @ self._lift(right, mirrored=True).T)

    def diagonal(self, points: Array) -> Array:
        """Each point's kernel value with itself."""
        return ((points - self.origin) ** 2).sum(axis=1) if self.name == "linear" else np.ones(len(points))

    def weighted_sums(self, weights: csc_array, members: Array, points: Array) -> Array:
        """`weights @ gram(members, points)` in float64, without ever holding that Gram matrix."""
        if weights.shape[1] != len(members):
            raise ValueError("The weights must have a column for each member.")
        n_monomials = math.comb(points.shape[1] + self.degree, self.degree)
        if self.name == "polynomial" and n_monomials * weights.shape[0] < members.size and n_monomials < 5000:
            return self._explicit_sums(weights, members, points)
        lifted = self._lift(members)
        factors = weights.data.astype(np.float32)

        def sums_at(some: slice) -> Array:
            targets = np.ascontiguousarray(self._lift(points[some], mirrored=True).T)
            sums = np.zeros((weights.shape[0], targets.shape[1]))
            buffer = np.empty((_TILE_MEMBERS, targets.shape[1]), dtype=np.float32)
            for rows in blocks(len(members), _TILE_MEMBERS):
                tile = self._finish(np.matmul(lifted[rows], targets, out=buffer[: rows.stop - rows.start]))
                _add_rows(tile, weights.indptr[rows.start : rows.stop + 1], weights.indices, factors, sums)
            return sums

        return np.hstack(list(thread_map(sums_at, blocks(len(points), _TILE_POINTS))))

    def _explicit_sums(self, weights: csc_array, members: Array, points: Array) -> Array:
        """The same through the polynomial kernel's feature space, where each sum is a single vector."""

        def features(frames: Array) -> Array:
            expanded = monomials(frames, self.degree)
            return expanded / np.sqrt(np.einsum("td,td->t", expanded, expanded))[:, None]

        def add_up(some: slice) -> Array:
            return weights[:, some] @ features(members[some].astype(np.float64))

        vectors = sum(thread_map(add_up, blocks(len(members), _TILE_POINTS)))
        parts = thread_map(
            lambda some: vectors @ features(points[some].astype(np.float64)).T,
            blocks(len(points), _TILE_POINTS // 4),
        )
        return np.hstack(list(parts))

    def _lift(self, frames: Array, *, mirrored: bool = False) -> Array:
        ones = np.ones(len(frames))
        if self.name == "polynomial":
            lifted = np.column_stack([frames, ones])
            lifted /= np.linalg.norm(lifted, axis=1, keepdims=True)
        elif self.name == "gaussian":
            scaled = (frames - self.origin) * math.sqrt(2 * self.gamma)
            halves = -0.5 * np.einsum("td,td->t", scaled, scaled)
            if not mirrored and halves.min() < -_MAX_EXPONENT:
                raise SeqkernError(
                    f"gamma={self.gamma:g} is far too large for the spread of these features. Leave it unset, "
                    "or standardise them."
                )
            lifted = np.column_stack([scaled, ones, halves] if mirrored else [scaled, halves, ones])
        else:
            lifted = frames - self.origin
        return lifted.astype(np.float32)

    def _finish(self, products: Array) -> Array:
        if self.name == "gaussian":
            np.exp(products, out=products)
        elif self.name == "polynomial":
            products **= self.degree
        return products


def default_gamma(points: Array) -> float:
    """A Gaussian width in the points' own units: one over the mean squared distance between two of them."""
    return 1 / (2 * float(points.var(axis=0, dtype=np.float64).sum()) or 1.0)


@njit(cache=True, nogil=True)
def _add_rows(tile: Array, starts: Array, targets: Array, factors: Array, sums: Array) -> None:
    """`sums += weights @ tile`, for weights in CSC form."""
    for member in range(len(tile)):
        row = tile[member]
        for entry in range(starts[member], starts[member + 1]):
            total, factor = sums[targets[entry]], factors[entry]
            for i in range(len(row)):
                total[i] += factor * row[i]
