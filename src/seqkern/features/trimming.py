"""Bringing a clip to a standard level, without the silence around it."""

import numpy as np
from numba import njit

from seqkern.core.records import Array

ENVELOPE_SECONDS = 0.02
# Shares of the loudest moment's power: what counts as silence, and the most that can count as background.
SILENCE = 1e-4
LOUDEST_BACKGROUND = 0.1
# An end is background where its power stays within this factor of its mean for this long.
STEADINESS = 1.8
STEADY_SECONDS = 0.15


def trim_and_level(samples: Array, sample_rate: int) -> Array:
    """float32 samples from the first sound to the last, with a mean of 0 and a loudest power of 1.

    Cuts fall on samples, not on frames, so that a padded copy of a clip is framed as the clip is.
    """
    width = max(round(ENVELOPE_SECONDS * sample_rate), 1)
    sounding = samples != 0
    sound = samples[sounding.argmax() : len(samples) - sounding[::-1].argmax()]
    if np.ptp(sound) == 0:
        return np.zeros(1, dtype=np.float32)
    # Padding hides a clip's own background, which is why there are two rounds for it.
    for start_of in (_after_background, _after_background, _after_silence):
        sound = sound[start_of(sound, width) :]
        sound = sound[: len(sound) - start_of(sound[::-1], width)]
    mean = sound.mean(dtype=np.float64)
    gain = 1 / (np.sqrt(_envelope(sound, mean, width).max()) or 1)
    return (sound - np.float32(mean)).astype(np.float32, copy=False) * np.float32(gain)


def level_of(samples: Array, sample_rate: int) -> float:
    """The power of the clip's loudest moment, in dB."""
    width = max(round(ENVELOPE_SECONDS * sample_rate), 1)
    return float(10 * np.log10(_envelope(samples, samples.mean(dtype=np.float64), width).max() + 1e-30))


@njit(cache=True, nogil=True)
def _envelope(sound: Array, mean: float, width: int) -> Array:
    """The mean power about `mean` of the `width` samples around each. It makes no copy of a long sound."""
    envelope, total, ahead = np.empty(len(sound), np.float32), 0.0, width - width // 2 - 1
    for t in range(-ahead, len(sound)):
        entering = sound[np.uint64(t + ahead)] - mean if t + ahead < len(sound) else 0.0
        leaving = sound[np.uint64(t + ahead - width)] - mean if t + ahead >= width else 0.0
        total += entering * entering - leaving * leaving
        if t >= 0:
            envelope[np.uint64(t)] = total * (1 / width)
    return envelope


def _after_silence(sound: Array, width: int) -> int:
    mean = sound.mean(dtype=np.float64)
    envelope = _envelope(sound, mean, width)
    least = SILENCE * float(envelope.max())
    loud = (sound > mean + np.sqrt(least)) | (sound < mean - np.sqrt(least))
    return int(np.argmax(loud & (envelope > least)))


def _after_background(sound: Array, width: int) -> int:
    """The sample at which steady, faint noise gives way to something louder or quieter; 0 if there is none."""
    steady = round(width * STEADY_SECONDS / ENVELOPE_SECONDS)
    start = sound[:steady].astype(np.float64)
    mean, background = start.mean(), start.var()

    def unsteady(envelope: Array) -> Array:
        return (envelope > STEADINESS * background) | (envelope < background / STEADINESS)

    # Most clips have no steady start, which their start alone shows.
    opening = _envelope(sound[: steady + width], mean, width)[width // 2 :]
    if not background or unsteady(opening[: steady - width]).any():
        return 0
    envelope = _envelope(sound, mean, width)[width // 2 :]
    if background >= LOUDEST_BACKGROUND * envelope.max(initial=0):
        return 0
    end = int(np.argmax(unsteady(envelope)))
    if end + width < steady:
        return 0
    # The likeliest change of variance nearby, by the likelihood ratio of what follows each sample.
    first = end - 2 * width
    nearby = (sound[first : end + width + width // 4] - mean) ** 2 / background
    lengths = np.arange(len(nearby), 0, -1)
    ratios = np.cumsum(nearby[::-1])[::-1] / lengths + 1e-12
    return first + int(np.argmax(lengths * (ratios - 1 - np.log(ratios))))
