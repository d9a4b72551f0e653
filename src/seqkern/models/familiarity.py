"""How like the training data a sequence is, so that a model isn't sure of what it has never seen.

It goes by a front end's features alone and needs no labels, so all the methods that share a front end share this.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import scipy.linalg
from scipy.spatial.distance import cdist

from seqkern.core.arrays import contents
from seqkern.core.base import LastStep
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.parameters import Seed
from seqkern.core.records import Array, Sequences, Utterance, Waveform, records_of, take
from seqkern.core.threads import one_blas_thread
from seqkern.features.degradation import seed_from, steady_sound
from seqkern.features.levels import trim_and_level
from seqkern.io.audio import waveforms
from seqkern.io.container import storable
from seqkern.mixtures.scaling import scaling_of

FEWEST_EXAMPLES, _MOST_EXAMPLES, _MOST_FEATURES, _N_FOLDS = 10, 3000, 256, 5
# The share of each feature's own variance that is added to the covariance.
_SHRINKAGE = 0.2
# Doubt sets in at this many times the distance that nearly all held-out training sequences stay within.
_NEARLY_ALL, _ROOM = 0.99, 1.2
_STEEPNESS = 8
# A sequence is strange at this many times the length of the longest in training, or this share of the shortest.
_TOO_LONG, _TOO_SHORT = 3, 0.1
# An excerpt has a share of its sequence in this range. Below the last share of the usual length, it may be one.
_EXCERPT, _SHORT = (0.25, 0.75), 0.8
_MOST_ANALYSED_EXCERPTS, _N_STEADY_SOUNDS, _MOST_NEIGHBOURS = 100, 64, 600
_N_QUANTILES = 1001


@storable
@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """Where summaries lie: their `mean` and `scale`, their covariance's `root`, and the distance of the edge."""

    mean: Array
    scale: Array
    root: Array
    limit: float = 1.0

    @classmethod
    def around(cls, summaries: Array, held_out: Array | None = None) -> Self:
        """With its edge a little beyond nearly all the `held_out` distances."""
        mean, scale = scaling_of([summaries])
        scaled = (summaries - mean) / scale
        with one_blas_thread():
            root = np.linalg.cholesky(scaled.T @ scaled / len(scaled) + _SHRINKAGE * np.eye(len(mean)))
        limit = 1.0 if held_out is None else float(_ROOM * np.quantile(held_out, _NEARLY_ALL)) or 1.0
        return cls(mean, scale, root, limit)

    def distances(self, summaries: Array) -> Array:
        """Mahalanobis's, where 1 is the edge. Each feature is bounded, so that one alone can't make it large."""
        scaled = np.clip((summaries - self.mean) / self.scale, -10, 10)
        with one_blas_thread():
            whitened = scipy.linalg.solve_triangular(self.root, scaled.T, lower=True)
        return np.linalg.norm(whitened, axis=0) / self.limit


@storable
@dataclass(frozen=True, eq=False)
class Steadiness:
    """Scaled summaries of training `examples` and of made-up hiss and hum, which a distance alone may not part."""

    scale: Array
    examples: Array
    sounds: Array
    limit: float

    def distances(self, summaries: Array) -> Array:
        return _nearness(summaries / self.scale, self.examples, self.sounds) / self.limit


@storable
@dataclass(frozen=True, eq=False)
class Familiarity:
    """What a model keeps of its training data's features. One from an earlier format has only some of it.

    Attributes:
        quantiles: Of held-out training sequences' distances from `whole`.
        lengths: The shortest and the longest.
        excerpts: Where shorter takes lie, which is what a sequence is also held against if it is `short`.
        least_liveliness: What a model of format 3 has in place of `steadiness`.
    """

    whole: Ellipsoid
    quantiles: Array | None = None
    lengths: Array | None = None
    excerpts: Ellipsoid | None = None
    short: float = 0.0
    steadiness: Steadiness | None = None
    least_liveliness: float | None = None

    @classmethod
    def learn(cls, X: list[Utterance], seed: int | None) -> Self | None:
        """From a front end's training features. None if there are too few to tell."""
        rng = np.random.default_rng(seed)
        records = take(X, np.sort(rng.permutation(len(X))[:_MOST_EXAMPLES]))
        folds = inner_folds(np.arange(len(records)) % 2, records, _N_FOLDS, seed)
        if len(records) < FEWEST_EXAMPLES or not folds:
            return None
        summaries, lengths = _summaries(records), _lengths([record for record in X if not record.copy])
        held_out = np.concatenate(
            [Ellipsoid.around(summaries[train]).distances(summaries[test]) for train, test in folds]
        )
        whole, excerpts, steadiness = Ellipsoid.around(summaries, held_out), None, None
        with suppress(ValueError):  # A user's front end may take clips of one length only.
            excerpts = _learn_excerpts(records, summaries, folds, rng)
            if records[0].framing.front_end is not None:
                steadiness = _learn_steadiness(records[0].framing.front_end, summaries, folds, rng)
        quantiles, short = quantiles_of(held_out / whole.limit), _SHORT * float(np.median(lengths))
        return cls(whole, quantiles, np.quantile(lengths, [0, 1]), excerpts, short, steadiness)

    def distances(self, X: list[Utterance]) -> tuple[Array, Array]:
        """How far each lies from the training data, where 1 is its edge: by its features, and by any sign at all."""
        summaries = _summaries(X)
        by_features = self.whole.distances(summaries)
        if self.lengths is None:
            return by_features, by_features
        (shortest, longest), lengths = self.lengths, _lengths(X)
        if self.excerpts:
            nearer = np.minimum(by_features, self.excerpts.distances(summaries))
            by_features = np.where(lengths < self.short, nearer, by_features)
        signs = [by_features, _TOO_SHORT * shortest / lengths, lengths / longest / _TOO_LONG]
        if self.steadiness:
            signs.append(self.steadiness.distances(summaries))
        if self.least_liveliness is not None and X[0].kind == "frames" and X[0].audio:
            liveliness = [np.log(record.data.std(axis=0, dtype=float) + 1e-3).mean() for record in X]
            signs.append(1 + self.least_liveliness - np.array(liveliness))
        return by_features, np.max(signs, axis=0)


class Doubt(LastStep):
    """Ends a front end's chain, so that the engine finds how far each fold's model would trust each test sequence."""

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.familiarity_ = Familiarity.learn(records_of(X), self._seed)
        return self

    def _scores(self, X: Sequences) -> Array:
        return trust_at(
            self.familiarity_.distances(records_of(X))[1] if self.familiarity_ else np.ones(len(X))
        )


def trust_at(distances: Array) -> Array:
    """1 up to a distance of 1, and falling quickly towards 0 beyond it."""
    return np.clip(distances, 1, 10) ** -_STEEPNESS


def quantiles_of(values: Array) -> Array:
    return np.quantile(values, np.linspace(0, 1, _N_QUANTILES), method="weibull")


def share_below(values: Array, quantiles: Array) -> Array:
    return np.interp(values, quantiles, np.linspace(0, 1, len(quantiles)))


def _learn_excerpts(
    records: list[Utterance], summaries: Array, folds: list[Fold], rng: np.random.Generator
) -> Ellipsoid | None:
    if records[0].kind == "frames":
        rows, features = list(range(len(records))), [_excerpt(record.data, rng) for record in records]
    elif front_end := records[0].framing.front_end:
        # Every fold chooses much the same recordings and cuts them alike, so a slow front end has them cached.
        originals = [row for row, record in enumerate(records) if not record.copy]
        rows = sorted(originals, key=lambda row: records[row].tie or "")[:_MOST_ANALYSED_EXCERPTS]
        features = front_end.transform([_shorter_take(waveforms.sound_of(records[row])) for row in rows])
    else:
        return None
    excerpts, held_out = _summaries(features), []
    for train, _ in folds:
        seen = np.isin(rows, train)
        held_out.append(
            Ellipsoid.around(np.vstack([summaries[train], excerpts[seen]])).distances(excerpts[~seen])
        )
    return Ellipsoid.around(np.vstack([summaries, excerpts]), np.concatenate(held_out))


def _excerpt(values: Array, rng: np.random.Generator) -> Array:
    length = max(round(len(values) * rng.uniform(*_EXCERPT)), min(len(values), 2))
    return values[rng.integers(len(values) - length + 1) :][:length]


def _shorter_take(sound: Waveform) -> Waveform:
    trimmed = trim_and_level(sound.samples, sound.sample_rate)
    samples = _excerpt(trimmed, np.random.default_rng(seed_from(sound.samples)))
    return Waveform(samples if np.ptp(samples) else trimmed, sound.sample_rate)


def _learn_steadiness(
    front_end: Any, summaries: Array, folds: list[Fold], rng: np.random.Generator
) -> Steadiness:
    scale = scaling_of([summaries])[1]
    scaled, steady = summaries / scale, _steady_summaries(front_end) / scale
    kept = np.sort(rng.permutation(len(summaries))[:_MOST_NEIGHBOURS])
    held_out = [
        _nearness(scaled[np.intersect1d(test, kept)], scaled[np.intersect1d(train, kept)], steady)
        for train, test in folds
    ]
    limit = 1.1 * max(float(np.quantile(np.concatenate(held_out), _NEARLY_ALL)), 1.0)
    return Steadiness(scale, scaled[kept].astype(np.float32), steady.astype(np.float32), limit)


@lru_cache(maxsize=1)  # Folds share their front end.
def _steady_summaries(front_end: Any) -> Array:
    rate, rng = front_end.sample_rate_, np.random.default_rng(0)
    lengths = (rate * rng.uniform(0.4, 1.2, _N_STEADY_SOUNDS)).astype(int)
    return _summaries(
        front_end.transform([Waveform(steady_sound(length, rate, rng), rate) for length in lengths])
    )


def _nearness(points: Array, examples: Array, sounds: Array) -> Array:
    """How many times nearer each point lies to a steady sound than to its three nearest examples."""
    return np.sort(cdist(points, examples))[:, :3].mean(axis=1) / (cdist(points, sounds).min(axis=1) + 1e-9)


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


def _lengths(features: list[Utterance]) -> Array:
    """In frames, or where a front end gives none, in seconds between the first sound and the last."""
    if features[0].kind == "frames":
        return np.array([len(record.data) for record in features])
    sounds = map(waveforms.sound_of, features)
    return np.array(
        [len(trim_and_level(sound.samples, sound.sample_rate)) / sound.sample_rate for sound in sounds]
    )
