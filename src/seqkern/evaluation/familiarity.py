"""How like the training data a sequence is, so that a model isn't sure of what it has never seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg

from seqkern.core.arrays import contents
from seqkern.core.folds import inner_folds
from seqkern.core.records import Array, Sequences, take
from seqkern.core.threads import one_blas_thread
from seqkern.mixtures.scaling import scaling_of

_MOST_EXAMPLES, _MOST_FEATURES, _N_FOLDS = 3000, 256, 5
# The share of each feature's own variance that is added to the covariance.
_SHRINKAGE = 0.2
# Doubt sets in at this many times the distance that nearly all held-out training sequences stay within.
_NEARLY_ALL, _ROOM = 0.99, 1.2
_STEEPNESS = 8


def learn_familiarity(X: Sequences, seed: int | None) -> dict[str, Any] | None:
    """What `familiarity` needs, from a front end's training features. None if there are too few to tell."""
    records = take(X, np.sort(np.random.default_rng(seed).permutation(len(X))[:_MOST_EXAMPLES]))
    summaries = _summaries(records)
    folds = inner_folds(np.arange(len(records)) % 2, records, _N_FOLDS, seed)
    if len(records) < 2 * _N_FOLDS or not folds:
        return None
    held_out = np.concatenate(
        [_distances(_gaussian(summaries[train]), summaries[test]) for train, test in folds]
    )
    return _gaussian(summaries) | {"limit": float(_ROOM * np.quantile(held_out, _NEARLY_ALL)) or 1.0}


def familiarity(learned: Mapping[str, Any], X: Sequences) -> Array:
    """For each sequence, 1 within the training data's range, and falling quickly towards 0 beyond it."""
    beyond = np.clip(_distances(learned, _summaries(X)) / learned["limit"], 1, 10)
    return beyond**-_STEEPNESS


def _summaries(X: Sequences) -> Array:
    """Each feature's mean and log deviation over the frames, or the vectors themselves, thinned to a few hundred."""

    def summary(data: Any) -> Array:
        if isinstance(data, Mapping):
            return np.concatenate([summary(part) for part in data.values()])
        if data.ndim == 1:
            return data
        # The logarithm brings out what hardly changes over time, as hiss and tones don't.
        return np.append(data.mean(axis=0, dtype=float), np.log(data.std(axis=0, dtype=float) + 1e-30))

    return np.array(
        [vector[:: -(-len(vector) // _MOST_FEATURES)] for vector in map(summary, contents(X))], float
    )


def _gaussian(summaries: Array) -> dict[str, Any]:
    mean, scale = scaling_of([summaries])
    scaled = (summaries - mean) / scale
    with one_blas_thread():
        root = np.linalg.cholesky(scaled.T @ scaled / len(scaled) + _SHRINKAGE * np.eye(len(mean)))
    return {"mean": mean, "scale": scale, "root": root}


def _distances(gaussian: Mapping[str, Any], summaries: Array) -> Array:
    """Mahalanobis distances. Each feature is bounded, so that one alone can't make a sequence strange."""
    scaled = np.clip((summaries - gaussian["mean"]) / gaussian["scale"], -10, 10)
    with one_blas_thread():
        return np.linalg.norm(scipy.linalg.solve_triangular(gaussian["root"], scaled.T, lower=True), axis=0)
