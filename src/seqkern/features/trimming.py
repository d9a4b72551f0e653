"""Bringing a clip to a standard level, without the silence around it."""

import numpy as np
from scipy.ndimage import uniform_filter1d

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
    sound = np.trim_zeros(samples).astype(np.float64)
    if sound.size == 0 or np.ptp(sound) == 0:
        return np.zeros(1, dtype=np.float32)
    # Padding hides a clip's own background, which is why there are two rounds for it.
    for start_of in (_after_background, _after_background, _after_silence):
        sound = sound[start_of(sound, width) :]
        sound = sound[: len(sound) - start_of(sound[::-1], width)]
    sound = sound - sound.mean()
    return (sound / (np.sqrt(_envelope(sound, width).max()) or 1)).astype(np.float32)


def _envelope(sound: Array, width: int) -> Array:
    return uniform_filter1d(sound**2, width, mode="constant")


def _after_silence(sound: Array, width: int) -> int:
    sound = sound - sound.mean()
    envelope = _envelope(sound, width)
    return int(np.argmax(np.minimum(envelope, sound**2) > SILENCE * envelope.max()))


def _after_background(sound: Array, width: int) -> int:
    """The sample at which steady, faint noise gives way to something louder or quieter; 0 if there is none."""
    steady = round(width * STEADY_SECONDS / ENVELOPE_SECONDS)
    sound = sound - sound[:steady].mean()
    background, envelope = np.mean(sound[:steady] ** 2), _envelope(sound, width)[width // 2 :]
    if not 0 < background < LOUDEST_BACKGROUND * envelope.max(initial=0):
        return 0
    end = int(np.argmax((envelope > STEADINESS * background) | (envelope < background / STEADINESS)))
    if end + width < steady:
        return 0
    # The likeliest change of variance nearby, by the likelihood ratio of what follows each sample.
    nearby = sound[end - 2 * width : end + width + width // 4] ** 2 / background
    lengths = np.arange(len(nearby), 0, -1)
    ratios = np.cumsum(nearby[::-1])[::-1] / lengths + 1e-12
    return end - 2 * width + int(np.argmax(lengths * (ratios - 1 - np.log(ratios))))
