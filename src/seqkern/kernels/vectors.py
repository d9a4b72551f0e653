"""Kernels between vectors whose mean is zero and whose mean squared length is one."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, starmap
from typing import Any, Literal, TypeAlias

import numpy as np
from numba import njit

from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map

VectorKernel: TypeAlias = Literal["linear", "gaussian", "polynomial", "sigmoid"]

BLOCK_ROWS = 256


def unit_scaling(vectors: Array, standardize: bool) -> tuple[Array, Array]:
    """The mean and the factors for `rescale`. `standardize` gives each feature the same variance as well."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    # A few rows at a time, so that their deviations stay in the cache.
    parts = (vectors[part] - mean for part in blocks(len(vectors), max(2**16 // len(mean), 1)))
    variance: Any = sum(np.einsum("ij,ij->j", part, part) for part in parts) / len(vectors)
    varies = vectors.max(axis=0) > vectors.min(axis=0)
    total = variance * varies.sum() if standardize else variance.sum()
    return mean, np.divide(1, np.sqrt(total), out=np.zeros_like(mean), where=varies)


def rescale(vectors: Array, mean: Array, factors: Array, bound: float | None = None) -> Array:
    """`(vectors - mean) * factors` in float32. For standardised vectors, `bound` limits the deviations."""
    limit = bound / np.sqrt(int(np.count_nonzero(factors)) or 1) if bound else np.inf
    return scaled(vectors, mean, factors, limit, np.dtype(np.float32))


def scaled(rows: Array, mean: Array, factors: Array, limit: float, dtype: np.dtype) -> Array:
    """`(rows - mean) * factors`, worked out in float64 and held within `limit` of zero."""
    if not rows.shape[1] == len(mean) == len(factors):
        raise ValueError("The rows, their mean and the factors must have one length.")
    out = np.empty(rows.shape, dtype)
    _fill_scaled(rows, mean, factors, float(limit), out)
    return out


def inner_products(rows: Array, columns: Array) -> Array:
    """`rows @ columns.T`, with the same bits on any number of threads."""
    return np.vstack(list(thread_map(lambda part: rows[part] @ columns.T, blocks(len(rows), BLOCK_ROWS))))


def symmetric_products(rows: Sequence[Array]) -> Array:
    """The Gram matrix of rows that come in blocks, with each pair of blocks multiplied once."""
    cuts = list(starmap(slice, pairwise(np.cumsum([0, *map(len, rows)]))))
    gram = np.empty((cuts[-1].stop,) * 2, rows[0].dtype)

    def fill(pair: tuple[int, int]) -> None:
        i, j = pair
        gram[cuts[i], cuts[j]] = product = rows[i] @ rows[j].T
        gram[cuts[j], cuts[i]] = product.T

    list(thread_map(fill, list(combinations_with_replacement(range(len(rows)), 2))))
    return gram


def kernel_settings(kernels: Sequence[str], gammas: Sequence[float], degree: int) -> list[dict[str, Any]]:
    """Each kernel with each value of the parameters that it has."""
    options: dict[str, list[dict[str, Any]]] = {
        "linear": [{}],
        "gaussian": [{"gamma": float(gamma)} for gamma in gammas],
        "polynomial": [{"degree": int(degree)}],
        "sigmoid": [{}],
    }
    return [{"kernel": str(kernel), **option} for kernel in kernels for option in options[kernel]]


def vector_grams(rows: Array, columns: Array, settings: Sequence[dict[str, Any]]) -> Iterator[Array]:
    """For each setting one of `x·y`, `exp(-gamma ‖x - y‖²)`, `((x·y + 1) / 2)^degree` and `tanh(x·y)`."""
    products = inner_products(rows, columns)
    for setting in settings:
        match setting["kernel"]:
            case "linear":
                yield products
            case "gaussian":
                distances = np.vecdot(rows, rows)[:, None] + np.vecdot(columns, columns) - 2 * products
                yield np.exp(-setting["gamma"] * np.maximum(distances, 0))
            case "polynomial":
                yield ((products + 1) / 2) ** setting["degree"]
            case "sigmoid":
                yield np.tanh(products)


@njit(cache=True, nogil=True)
def _fill_scaled(rows: Array, mean: Array, factors: Array, limit: float, out: Array) -> None:
    for i in range(len(rows)):
        for j in range(len(mean)):
            out[i, j] = min(max((rows[i, j] - mean[j]) * factors[j], -limit), limit)
