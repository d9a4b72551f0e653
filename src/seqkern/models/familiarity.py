"""How like the training data a sequence is, so that a model isn't sure of what it has never seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg
from scipy.spatial.distance import cdist

from seqkern.core.arrays import contents
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.records import Array, Sequences, Utterance, Waveform, take
from seqkern.core.threads import one_blas_thread
from seqkern.features.degradation import seed_from, steady_sound
from seqkern.features.levels import trim_and_level
from seqkern.io.audio import waveforms
from seqkern.mixtures.scaling import scaling_of

_MOST_EXAMPLES, _MOST_FEATURES, _N_FOLDS = 3000, 256, 5
# The share of each feature's own variance that is added to the covariance.
_SHRINKAGE = 0.2
# Doubt sets in at this many times the distance that nearly all held-out training sequences stay within.
_NEARLY_ALL, _ROOM = 0.99, 1.2
_STEEPNESS = 8
# A sequence is strange at this many times the length of the longest in training, or this share of the shortest.
_TOO_LONG, _TOO_SHORT = 3, 0.1
# An excerpt has a share of its sequence in this range. Below the second share of the usual length, one may be.
_EXCERPT, _SHORT = (0.25, 0.75), 0.8
_MOST_ANALYSED_EXCERPTS, _N_STEADY_SOUNDS, _MOST_NEIGHBOURS = 100, 64, 600
_ROOM_IN_LIVELINESS = 0.1
_N_QUANTILES = 1001


def learn_familiarity(X: list[Utterance], seed: int | None) -> dict[str, Any] | None:
    """What `distances` needs, from a front end's training features. None if there are too few to tell."""
    rng = np.random.default_rng(seed)
    records = take(X, np.sort(rng.permutation(len(X))[:_MOST_EXAMPLES]))
    summaries = _summaries(records)
    folds = inner_folds(np.arange(len(records)) % 2, records, _N_FOLDS, seed)
    if len(records) < 2 * _N_FOLDS or not folds:
        return None
    held_out = np.concatenate(
        [_distances(_gaussian(summaries[train]), summaries[test]) for train, test in folds]
    )
    limit = float(_ROOM * np.quantile(held_out, _NEARLY_ALL)) or 1.0
    lengths = _lengths([record for record in X if not record.copy])
    rows, excerpts = _excerpts(records, rng)
    parted = [(np.isin(rows, train), train) for train, _ in folds]
    of_excerpts = [
        _distances(_gaussian(np.vstack([summaries[train], excerpts[seen]])), excerpts[~seen])
        for seen, train in parted
    ]
    return _gaussian(summaries) | {
        "lengths": np.quantile(lengths, [0, 1]),
        "limit": limit,
        "quantiles": quantiles_of(held_out / limit),
        "short": _SHORT * float(np.median(lengths)),
        "excerpts": _gaussian(np.vstack([summaries, excerpts]))
        | {"limit": float(_ROOM * np.quantile(np.concatenate(of_excerpts), _NEARLY_ALL)) or 1.0},
        "steady": _learn_steadiness(records, summaries, folds, rng) if records[0].audio else None,
    }


def distances(learned: Mapping[str, Any], X: list[Utterance]) -> Array:
    """How far each sequence lies from the training data, where 1 is the edge of its range."""
    summaries = _summaries(X)
    reach = _distances(learned, summaries) / learned["limit"]
    if excerpts := learned.get("excerpts"):
        as_excerpt = _distances(excerpts, summaries) / excerpts["limit"]
        reach = np.where(_lengths(X) < learned["short"], np.minimum(reach, as_excerpt), reach)
    return reach


def beyond_ranges(learned: Mapping[str, Any], X: list[Utterance]) -> Array:
    """The same for being too long, too short or too steady, which a distance among many features hardly shows."""
    if "lengths" not in learned:  # in a model of format 2
        return np.zeros(len(X))
    (shortest, longest), lengths = learned["lengths"], _lengths(X)
    reach = np.maximum(_TOO_SHORT * shortest / lengths, lengths / longest / _TOO_LONG)
    if "liveliness" in learned:  # in a model of format 3
        return np.maximum(reach, 1 + learned["liveliness"] - _ROOM_IN_LIVELINESS - _liveliness(X))
    if steady := learned["steady"]:
        scaled = _summaries(X) / steady["scale"]
        return np.maximum(reach, _nearness(scaled, steady["examples"], steady["sounds"]) / steady["limit"])
    return reach


def _excerpts(records: list[Utterance], rng: np.random.Generator) -> tuple[Array, Array]:
    """Some of the records' places, and the summaries of a shorter take of each."""

    def excerpt(values: Array, rng: np.random.Generator) -> Array:
        length = max(round(len(values) * rng.uniform(*_EXCERPT)), min(len(values), 2))
        return values[rng.integers(len(values) - length + 1) :][:length]

    if records[0].kind == "frames":
        return np.arange(len(records)), _summaries([excerpt(record.data, rng) for record in records])
    # Every fold chooses much the same recordings and cuts them alike, so a slow front end has them in its cache.
    originals = [row for row, record in enumerate(records) if not record.copy]
    rows, cut = sorted(originals, key=lambda row: records[row].tie or "")[:_MOST_ANALYSED_EXCERPTS], []
    for sound in map(waveforms.sound_of, take(records, rows)):
        trimmed = trim_and_level(sound.samples, sound.sample_rate)
        samples = excerpt(trimmed, np.random.default_rng(seed_from(sound.samples)))
        cut.append(Waveform(samples if np.ptp(samples) else trimmed, sound.sample_rate))
    return np.array(rows), _summaries(records[0].framing.front_end.transform(cut))


def _learn_steadiness(
    records: list[Utterance], summaries: Array, folds: list[Fold], rng: np.random.Generator
) -> dict[str, Any]:
    front_end, own = records[0].framing.front_end, np.random.default_rng(0)
    rate = front_end.sample_rate_
    sounds = [
        Waveform(steady_sound(round(own.uniform(0.4, 1.2) * rate), rate, own), rate)
        for _ in range(_N_STEADY_SOUNDS)
    ]
    scale = scaling_of([summaries])[1]
    scaled, steady = summaries / scale, _summaries(front_end.transform(sounds)) / scale
    kept = np.sort(rng.permutation(len(records))[:_MOST_NEIGHBOURS])
    held_out = [_nearness(scaled[test], scaled[np.intersect1d(train, kept)], steady) for train, test in folds]
    limit = 1.1 * max(float(np.quantile(np.concatenate(held_out), _NEARLY_ALL)), 1.0)
    return {"scale": scale, "examples": scaled[kept].astype(np.float32), "sounds": steady, "limit": limit}


def _nearness(points: Array, examples: Array, sounds: Array) -> Array:
    """How many times nearer each point lies to a steady sound than to its three nearest examples."""
    return np.sort(cdist(points, examples))[:, :3].mean(axis=1) / (cdist(points, sounds).min(axis=1) + 1e-9)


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
    sounds = map(waveforms.sound_of, features)
    return np.array(
        [len(trim_and_level(sound.samples, sound.sample_rate)) / sound.sample_rate for sound in sounds]
    )


def _liveliness(features: list[Utterance]) -> Array:
    """The mean log deviation of the frames of audio. Steady noise has less than any word. For others it is 0."""
    if features[0].kind != "frames" or features[0].audio is None:
        return np.zeros(len(features))
    return np.array([np.log(record.data.std(axis=0, dtype=float) + 1e-3).mean() for record in features])
