"""Solvers for the least-squares SVM: `(K + 1 + diag(1 / penalties)) dual = goals`.

The added one stands for the intercept. `goals` and `dual` are `(n_examples, n_classes)`.
"""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from seqkern.core.records import Array
from seqkern.core.threads import thread_map

TOLERANCE = 1e-3
# Stopping early only regularises, and bounds the time.
MAX_ITERATIONS = 150
# One class may be solved exactly while the others go on.
TINY = 1e-100


def solve_on_gram(gram: Array, goals: Array, penalties: Array) -> Array:
    """The exact solution, from the Gram matrix."""
    system = gram.astype(np.float64) + 1
    system[np.diag_indices_from(system)] += 1 / penalties
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(system.T, overwrite_a=True), goals)


def solve_on_rows(rows: Sequence[Array], goals: Array, penalties: Array) -> Array:
    """The solution for the linear kernel by conjugate gradients, from the examples' vectors in blocks."""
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


def combine_rows(rows: Sequence[Array], dual: Array) -> Array:
    """`vstack(rows).T @ dual` in float32, with the blocks added in float64."""
    parts = np.split(dual.astype(np.float32), np.cumsum([len(block) for block in rows[:-1]], dtype=int))
    total = np.zeros((dual.shape[1], rows[0].shape[1]))
    for product in thread_map(lambda index: parts[index].T @ rows[index], range(len(rows))):
        total += product
    return np.ascontiguousarray(total.T, dtype=np.float32)


def _gram_times(rows: Sequence[Array], dual: Array) -> Array:
    weights = combine_rows(rows, dual)
    return np.vstack(list(thread_map(lambda block: block @ weights, rows)))
