"""Whether a sequence is none of a model's classes, although it sounds or looks like the training data.

A low best score is one sign. The other is resembling a decoy: a training sequence that was reversed, cut short or
spliced to one of another class. Those are made of the same material as the classes, as other words are. For audio,
some decoys are made-up noises and tones.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from seqkern.classifiers.kernel_sum import KernelSumSVM
from seqkern.core.records import Array, Utterance, Waveform, take
from seqkern.engine.outcomes import HeldOut
from seqkern.features.degradation import degrade, other_sound
from seqkern.io.container import storable
from seqkern.models.familiarity import quantiles_of, share_below

_FEWEST_EXAMPLES, _MOST_EXAMPLES, _MOST_DECOYS, _MOST_DECOY_FRAMES = 20, 800, 660, 26_000
# Doubt sets in where one in a hundred held-out sequences lie, and halves with each such step, in deviations.
_ONSET, _HALVING = 0.99, 0.25


@storable
@dataclass(frozen=True, eq=False)
class Novelty:
    """What `reject` goes by: a `detector` of decoys, the two signs' `spreads`, and their held-out mean's `quantiles`.

    Only in a model of format 3 does it also cause doubt, since that has no better sign of noise. Some decoys are cut
    short, so it would doubt a shorter take of a familiar sound.
    """

    detector: KernelSumSVM | None
    spreads: Array
    quantiles: Array
    causes_doubt: bool = False

    @classmethod
    def learn(
        cls,
        pipeline: Pipeline,
        features: list[Utterance],
        vectors: list[Utterance],
        labels: Array,
        held_out: HeldOut,
        seed: int | None,
    ) -> Self | None:
        """`features` and `vectors` are what the pipeline's first and last steps but one made of each training row."""
        rng = np.random.default_rng(seed)
        places = np.sort(rng.permutation(len(held_out.rows))[:_MOST_EXAMPLES])
        if len(places) < _FEWEST_EXAMPLES:
            return None
        rows, signs, detector = held_out.rows[places], [-held_out.scores[places].max(axis=1)], None
        if (
            isinstance(last := pipeline[-1], KernelSumSVM)
            and len(pipeline) > 2
            and features[0].kind == "frames"
        ):
            decoys = _decoys(take(features, rows), labels[rows], rng)
            decoys = pipeline[1:-1].transform(decoys + _other_sounds(pipeline[0], decoys[::3], rng))
            detector = KernelSumSVM(32.0, view_weights=1.0, priors=last.priors, standardize=last.standardize)
            is_decoy = np.arange(len(rows) + len(decoys)) >= len(rows)
            inner = detector.fit_and_study(take(vectors, rows) + decoys, is_decoy)["inner"]
            real = inner["rows"] < len(rows)
            signs = [signs[0][inner["rows"][real]], inner["scores"][real, 1]]
        spreads = np.maximum(np.std(signs, axis=1), 1e-9)
        return cls(detector, spreads, quantiles_of(np.mean(signs / spreads[:, None], axis=0)))

    def judge(self, vectors: list[Utterance], scores: Array) -> tuple[Array, Array]:
        """The share of held-out training sequences that were less novel, and how far to trust the scores."""
        signs = [-scores.max(axis=1), *([self.detector.class_scores(vectors)[:, 1]] if self.detector else [])]
        values, trust = np.mean(signs / self.spreads[:, None], axis=0), np.ones(len(scores))
        if self.causes_doubt and self.detector:
            usual, onset = np.quantile(self.quantiles, [0.5, _ONSET])
            trust = 0.5 ** ((values - max(onset, usual + 2.5)).clip(0, 10) / _HALVING)
        return share_below(values, self.quantiles), trust


def _decoys(records: list[Utterance], labels: Array, rng: np.random.Generator) -> list[Utterance]:
    """Each keeps its source's speaker and tie, so that it is held out with it."""
    decoys, n_frames, speakers = [], 0, np.array([record.speaker or "" for record in records])
    for number, row in enumerate(rng.permutation(len(records))[:_MOST_DECOYS]):
        frames, share = records[row].data, rng.uniform(0.3, 0.65)
        length = max(round(share * len(frames)), 1)
        partners = np.flatnonzero((speakers == speakers[row]) & (labels != labels[row]))
        if number % 3 == 2 and len(partners):
            other = records[rng.choice(partners)].data
            frames = np.vstack([frames[:length], other[int(rng.uniform(0.4, 0.8) * len(other)) :]])
        elif number % 3 == 1:
            frames = frames[rng.integers(len(frames) - length + 1) :][:length]
        else:
            frames = frames[::-1]
        decoys.append(replace(records[row], data=frames[:_MOST_DECOY_FRAMES]))
        if (n_frames := n_frames + len(frames)) > _MOST_DECOY_FRAMES and len(decoys) >= _FEWEST_EXAMPLES:
            break
    return decoys


def _other_sounds(front_end: Any, models: list[Utterance], rng: np.random.Generator) -> list[Utterance]:
    """For each of the `models`, a sound of about its length, most often in noise and with margins."""
    if models[0].audio is None or not (shift := models[0].framing.shift):
        return []
    rate, sounds = front_end.sample_rate_, []
    for record in models:
        samples = other_sound(
            max(round(len(record.data) * shift * rate * rng.uniform(0.7, 1.6)), 64), rate, rng
        )
        sounds.append(Waveform(degrade(samples, rate, rng, 0.8) if rng.random() < 0.7 else samples, rate))
    return front_end.transform(
        [
            replace(record, data=None, audio=sound, kind="audio")
            for record, sound in zip(models, sounds, strict=True)
        ]
    )
