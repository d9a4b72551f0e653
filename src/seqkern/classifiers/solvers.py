"""Solvers for the least-squares SVM: `(K + 1 + diag(1 / penalties)) dual = goals`.

The added one stands for the intercept. `goals` and `dual` are `(n_examples, n_classes)`.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce

import numpy as np
import scipy.linalg

from seqkern.core.records import Array
from seqkern.core.threads import one_blas_thread, thread_map

TOLERANCE = 1e-3
# Stopping early only regularises, and bounds the time.
MAX_ITERATIONS = 150
# One class may be solved exactly while the others go on.
TINY = 1e-100


def system_of(gram: Array, penalties: Array) -> Array:
    system = np.add(gram, 1, dtype=np.float64)
    system[np.diag_indices_from(system)] += 1 / penalties
    return system


def solve_exactly(gram: Array, goals: Array, penalties: Array) -> Array:
    """The solution from the Gram matrix."""
    with one_blas_thread():
        factor = scipy.linalg.cho_factor(system_of(gram, penalties).T, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, goals)


def solve_iteratively(blocks_of_rows: Iterable[Array], goals: Array, penalties: Array) -> Array:
    """The same from the vectors, by conjugate gradients, in time and memory that grow as the examples do."""
    rows = list(map(_in_bytes, blocks_of_rows))
    dual, residual, direction = np.zeros_like(goals), goals.copy(), goals.copy()
    first = error = np.square(residual).sum(axis=0)
    for _ in range(MAX_ITERATIONS):
        image = _gram_times(rows, direction) + direction.sum(axis=0) + direction / penalties[:, None]
        step = error / ((direction * image).sum(axis=0) + TINY)
        dual += step * direction
        residual -= step * image
        previous, error = error, np.square(residual).sum(axis=0)
        if (error <= TOLERANCE**2 * first).all():
            break
        direction = residual + error / (previous + TINY) * direction
    return dual


def combine_rows(products: Iterable[Array]) -> Array:
    """`vstack(rows).T @ dual` in float32, from each block's `dual.T @ rows`, which are added in float64."""
    return np.ascontiguousarray(reduce(partial(np.add, dtype=np.float64), products).T, dtype=np.float32)


def _in_bytes(block: Array) -> tuple[Array, Array]:
    """A block as int8 with a step for each column. Rounding changes a product by far less than the tolerance."""
    steps = np.maximum(np.abs(block).max(axis=0), 1e-30) / 127
    return np.rint(block / steps).astype(np.int8), steps


def _gram_times(rows: Sequence[tuple[Array, Array]], dual: Array) -> Array:
    parts = np.split(dual.astype(np.float32), np.cumsum([len(block) for block, _ in rows[:-1]], dtype=int))
    weights = combine_rows(
        thread_map(lambda i: parts[i].T @ rows[i][0].astype(np.float32) * rows[i][1], range(len(rows)))
    )
    return np.vstack(
        list(thread_map(lambda row: row[0].astype(np.float32) @ (row[1][:, None] * weights), rows))
    )
