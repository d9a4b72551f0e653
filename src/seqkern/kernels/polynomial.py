"""The polynomial kernel's feature space, written out."""

import math
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from numba import njit

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array

MAX_MONOMIALS = 50_000


def monomials(frames: Array, degree: int = 2) -> Array:
    """`(n_frames, C(n_features + degree, degree))`, with inner products equal to `(x·y + 1) ** degree`.

    The constant comes first, then the features, then their products. float32 stays float32.
    """
    frames = np.ascontiguousarray(frames, dtype=np.float32 if frames.dtype == np.float32 else np.float64)
    runs, weights = _recipe(frames.shape[1], degree)
    expanded = np.empty((len(frames), len(weights)), dtype=frames.dtype)
    _expand(frames, runs, weights.astype(frames.dtype), expanded)
    return expanded


@cache
def _recipe(n_features: int, degree: int) -> tuple[Array, Array]:
    """Runs (a lower monomial's column, the first feature that extends it), and each monomial's weight."""
    if (size := math.comb(n_features + degree, degree)) > MAX_MONOMIALS:
        raise SeqkernError(
            f"{n_features} features have {size:,} monomials up to degree {degree}, and the limit is "
            f"{MAX_MONOMIALS:,}. Lower the degree, or stay in the input space."
        )
    terms = [
        term
        for order in range(degree + 1)
        for term in combinations_with_replacement(range(n_features), order)
    ]
    runs = [(column, max(term, default=0)) for column, term in enumerate(terms) if len(term) < degree]
    multinomials = [
        math.perm(degree, len(term)) / math.prod(map(math.factorial, Counter(term).values()))
        for term in terms
    ]
    return np.array(runs, dtype=np.int64).reshape(-1, 2), np.sqrt(multinomials)


@njit(cache=True, nogil=True)
def _expand(frames: Array, runs: Array, weights: Array, expanded: Array) -> None:
    for t in range(len(frames)):
        row = expanded[t]
        row[0] = 1
        filled = 1
        for run in range(len(runs)):
            lower, factors, target = row[runs[run, 0]], frames[t, runs[run, 1] :], row[filled:]
            for d in range(len(factors)):
                target[d] = lower * factors[d]
            filled += len(factors)
        for column in range(len(row)):
            row[column] *= weights[column]
