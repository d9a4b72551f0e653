"""Bringing a clip to a standard level, without the silence around it."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from seqkern.sequences import Array

ENVELOPE_SECONDS = 0.02
# Shares of the loudest moment's power: what counts as silence, and the most that can count as background.
SILENCE = 1e-4
LOUDEST_BACKGROUND = 0.03
# An end is background where its power stays within this factor of its mean for this long.
STEADINESS = 1.7
STEADY_SECONDS = 0.15


def trim_and_level(samples: Array, sample_rate: int) -> Array:
    """float32 samples from the first sound to the last, with a mean of 0 and a loudest power of 1.

    Cuts fall on samples, not on frames, so that a padded copy of a clip is framed as the clip is.
    """
    width = max(round(ENVELOPE_SECONDS * sample_rate), 1)
    sound = np.trim_zeros(samples).astype(np.float64)
    if sound.size == 0 or np.ptp(sound) == 0:
        return np.zeros(1, dtype=np.float32)
    # Padding hides a clip's own background and shifts its mean, so the second pass sees what the first could not.
    for _ in range(2):
        for _end in ("first", "last"):
            sound = sound[_first_sound(sound, width, round(STEADY_SECONDS * sample_rate)) :][::-1]
    sound = sound - sound.mean()
    return (sound / (np.sqrt(_envelope(sound, width).max()) or 1)).astype(np.float32)


def _envelope(sound: Array, width: int) -> Array:
    return uniform_filter1d(sound**2, width, mode="constant")


def _first_sound(sound: Array, width: int, steady_samples: int) -> int:
    sound = sound - sound.mean()
    envelope = _envelope(sound, width)
    threshold = SILENCE * envelope.max()
    start = envelope[width // 2 : steady_samples]
    if start.size and start.max() < min(STEADINESS * start.mean(), LOUDEST_BACKGROUND * envelope.max()):
        threshold = max(threshold, 2 * start.mean())
    return int(np.argmax((envelope > threshold) & (sound**2 > threshold)))
