"""Gram matrices of sparse feature vectors."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map

_ROWS_A_TASK = 256
_DENSE_COLUMNS = 1024
# A column that this share of all pairs of rows have in common is cheaper in a dense product.
_DENSE_SHARE = 0.04


def sparse_gram(left: csr_array, right: csr_array | None = None) -> Array:
    """`left @ right.T` as a dense float64 matrix; without `right`, the exactly symmetric `left @ left.T`."""
    symmetric = right is None
    if right is not None and left.shape[1] != right.shape[1]:
        raise ValueError("Both matrices must have the same columns.")
    left, right = _without_unused_columns(left, left if right is None else right)
    pairs = np.bincount(left.indices, minlength=left.shape[1]) * np.bincount(
        right.indices, minlength=left.shape[1]
    )
    gram = np.zeros((left.shape[0], right.shape[0]))
    is_dense = pairs > _DENSE_SHARE * gram.size
    tasks = blocks(len(gram), _ROWS_A_TASK)
    by_column = right.tocsc()

    def add_sparse(rows: slice) -> None:
        _add_products(
            (left.indptr[rows.start : rows.stop + 1], left.indices, left.data),
            (by_column.indptr, by_column.indices, by_column.data),
            is_dense,
            rows.start if symmetric else right.shape[0],
            gram[rows],
        )

    list(thread_map(add_sparse, tasks))
    dense_columns = np.flatnonzero(is_dense)
    left_by_column = by_column if symmetric or not len(dense_columns) else left.tocsc()
    for some in blocks(len(dense_columns), _DENSE_COLUMNS):
        theirs = by_column[:, dense_columns[some]].toarray()
        ours = theirs if symmetric else left_by_column[:, dense_columns[some]].toarray()
        _add_dense(ours, theirs, symmetric, gram)
    if symmetric:
        _mirror_lower(gram)
    return gram


def _without_unused_columns(left: csr_array, right: csr_array) -> tuple[csr_array, csr_array]:
    """Renumber the columns where there are far more of them than stored values."""
    if left.shape[1] <= 8 * (left.nnz + right.nnz):
        return left, right
    used, columns = np.unique(np.concatenate([left.indices, right.indices]), return_inverse=True)
    return (
        csr_array((left.data, columns[: left.nnz], left.indptr), shape=(left.shape[0], len(used))),
        csr_array((right.data, columns[left.nnz :], right.indptr), shape=(right.shape[0], len(used))),
    )


def _add_dense(left: Array, right: Array, lower_only: bool, gram: Array) -> None:
    def add(rows: slice) -> None:
        columns = slice(rows.stop if lower_only else None)
        gram[rows, columns] += left[rows] @ right[columns].T

    list(thread_map(add, blocks(len(gram), _ROWS_A_TASK)))


@njit(cache=True, nogil=True)
def _add_products(
    rows: tuple[Array, Array, Array],
    columns: tuple[Array, Array, Array],
    skipped: Array,
    diagonal: int,
    gram: Array,
) -> None:
    """Add CSR `rows` times CSC `columns` to `gram`, row `i` only as far as its column `diagonal + i`."""
    row_starts, features, values = rows
    column_starts, others, other_values = columns
    for i in range(len(gram)):
        sums = gram[i]
        for entry in range(row_starts[i], row_starts[i + 1]):
            feature, value = features[entry], values[entry]
            if skipped[feature]:
                continue
            # Unsigned indices spare Numba its check for negative ones.
            for other in range(np.uint64(column_starts[feature]), np.uint64(column_starts[feature + 1])):
                if others[other] > diagonal + i:
                    break
                sums[np.uint64(others[other])] += value * other_values[other]


@njit(cache=True, nogil=True)
def _mirror_lower(gram: Array) -> None:
    for first in range(0, len(gram), 32):
        for j in range(min(first + 32, len(gram))):
            for i in range(max(first, j + 1), min(first + 32, len(gram))):
                gram[j, i] = gram[i, j]
