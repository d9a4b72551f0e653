"""How like the training data a sequence is, so that a model isn't sure of what it has never seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg

from seqkern.core.arrays import contents
from seqkern.core.folds import inner_folds
from seqkern.core.records import Array, Sequences, Utterance, take
from seqkern.core.threads import one_blas_thread
from seqkern.features.trimming import trim_and_level
from seqkern.io import audio
from seqkern.mixtures.scaling import scaling_of

_MOST_EXAMPLES, _MOST_FEATURES, _N_FOLDS = 3000, 256, 5
# The share of each feature's own variance that is added to the covariance.
_SHRINKAGE = 0.2
# Doubt sets in at this many times the distance that nearly all held-out training sequences stay within.
_NEARLY_ALL, _ROOM = 0.99, 1.2
_STEEPNESS = 8
# A sequence is strange if it is this many times as long as the longest in training, or as short as the shortest.
_ROOM_IN_LENGTH = 3
_ROOM_IN_LIVELINESS = 0.1
_N_QUANTILES = 1001


def learn_familiarity(X: list[Utterance], seed: int | None) -> dict[str, Any] | None:
    """What `distances` needs, from a front end's training features. None if there are too few to tell."""
    records = take(X, np.sort(np.random.default_rng(seed).permutation(len(X))[:_MOST_EXAMPLES]))
    summaries = _summaries(records)
    folds = inner_folds(np.arange(len(records)) % 2, records, _N_FOLDS, seed)
    if len(records) < 2 * _N_FOLDS or not folds:
        return None
    held_out = np.concatenate(
        [_distances(_gaussian(summaries[train]), summaries[test]) for train, test in folds]
    )
    limit = float(_ROOM * np.quantile(held_out, _NEARLY_ALL)) or 1.0
    lengths = _lengths([record for record in X if not record.copy])
    ranges = {
        "lengths": np.quantile(lengths, [0, 1]),
        "liveliness": np.quantile(_liveliness(records), 1 - _NEARLY_ALL),
    }
    return _gaussian(summaries) | ranges | {"limit": limit, "quantiles": quantiles_of(held_out / limit)}


def distances(learned: Mapping[str, Any], X: Sequences) -> Array:
    """How far each sequence lies from the training data, where 1 is the edge of its range."""
    return _distances(learned, _summaries(X)) / learned["limit"]


def beyond_ranges(learned: Mapping[str, Any], X: list[Utterance]) -> Array:
    """The same for being too long, too short or too steady, which a distance among many features hardly shows."""
    if "lengths" not in learned:  # in a model of format 2
        return np.zeros(len(X))
    (shortest, longest), lengths = learned["lengths"], _lengths(X)
    steadiness = 1 + learned["liveliness"] - _ROOM_IN_LIVELINESS - _liveliness(X)
    return np.maximum(np.maximum(shortest / lengths, lengths / longest) / _ROOM_IN_LENGTH, steadiness)


def trust_within(reach: Array) -> Array:
    """1 up to a `reach` of 1, and falling quickly towards 0 beyond it."""
    return np.clip(reach, 1, 10) ** -_STEEPNESS


def quantiles_of(values: Array) -> Array:
    return np.quantile(values, np.linspace(0, 1, _N_QUANTILES), method="weibull")


def share_below(values: Array, quantiles: Array) -> Array:
    return np.interp(values, quantiles, np.linspace(0, 1, len(quantiles)))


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


def _lengths(features: list[Utterance]) -> Array:
    """In frames, or where a front end gives none, in seconds between the first sound and the last."""
    if features[0].kind == "frames":
        return np.array([len(record.data) for record in features])
    sounds = map(audio.sound_of, features)
    return np.array(
        [len(trim_and_level(sound.samples, sound.sample_rate)) / sound.sample_rate for sound in sounds]
    )


def _liveliness(features: list[Utterance]) -> Array:
    """The mean log deviation of the frames of audio. Steady noise has less than any word. For others it is 0."""
    if features[0].kind != "frames" or features[0].audio is None:
        return np.zeros(len(features))
    return np.array([np.log(record.data.std(axis=0, dtype=float) + 1e-3).mean() for record in features])
