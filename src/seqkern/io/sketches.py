"""Recognising a sequence that was rescaled or encoded again.

A sketch is a few numbers that such a copy shares with its original, so it finds the pairs worth comparing. The
comparison itself looks at the values.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from seqkern.core.records import Array, Waveform
from seqkern.io.audio import waveforms

SKETCH_SECONDS = 4
SKETCH_LENGTH = 24
# The telephone band, which every codec and sample rate keeps.
_BAND_EDGES_HZ = np.linspace(200, 3400, SKETCH_LENGTH + 1)
_COMPARED_RATE = 8000
_SAME_SOUND, _SAME_FRAMES = 0.55, 1e-3
_FEWEST_VALUES = 16


def sound_sketch(samples: Array, rate: int) -> Array:
    """From the power spectrum of a sound's opening seconds, which a delay doesn't change."""
    opening = samples[: SKETCH_SECONDS * rate]
    size = fft.next_fast_len(max(len(opening), rate // 20), real=True)
    with np.errstate(all="ignore"):
        power = np.square(np.abs(fft.rfft(opening - opening.mean(), size)))
    bins_a_hertz = size / rate
    return _unit(_band_powers(power, _BAND_EDGES_HZ * bins_a_hertz) ** 0.25)


def frames_sketch(frames: Array) -> Array:
    """Empty for a sequence so short that another could be a multiple of it by chance."""
    if frames.size < _FEWEST_VALUES or len(frames) < 4:
        return np.empty(0)
    picked = frames[_spread(len(frames)), _spread(frames.shape[1])]
    return _unit(picked - frames[0, _spread(frames.shape[1])])


def same_sound(one: Waveform, other: Waveform) -> bool:
    """Whether the two agree in phase over the whole band, at some delay.

    Every frequency counts the same. Two takes of one word, or one tone under two noises, share a few strong
    frequencies only, while a copy shares its background noise too.
    """
    rate = min(one.sample_rate, other.sample_rate, _COMPARED_RATE)
    sounds = [waveforms.resampled(sound, rate).samples[: SKETCH_SECONDS * rate] for sound in (one, other)]
    if min(map(len, sounds)) < rate / 20:
        return False
    size = fft.next_fast_len(sum(map(len, sounds)) + 2, real=True)
    first, second = (fft.rfft(_tapered(samples.astype(float)), size) for samples in sounds)
    low, high = (_BAND_EDGES_HZ[[0, -1]] * size / rate).astype(int)
    phases = np.sign((first * second.conj())[low:high])
    return bool(np.abs(fft.ifft(phases, size)).max() * size / len(phases) > _SAME_SOUND)


def same_frames(one: Array, other: Array) -> bool:
    """Whether one is the other at another scale, as far as rounding allows."""
    if one.shape != other.shape:
        return False
    first, second = (_unit(frames - frames.mean(axis=0)) for frames in (one, other))
    # Column by column, or one with large values would decide alone.
    errors, sizes = np.linalg.norm(first - second, axis=0), np.linalg.norm(first, axis=0)
    return bool(sizes.any() and (errors <= _SAME_FRAMES * sizes + 1e-12).all())


def as_text(sketch: Array) -> str:
    """The sketch as a cell of a corpus's table; empty if it says nothing."""
    return sketch.astype("<f2").tobytes().hex() if sketch.any() else ""


def from_texts(texts: list[str]) -> Array:
    return np.frombuffer(bytes.fromhex("".join(texts)), "<f2").reshape(len(texts), -1).astype(float)


def _band_powers(power: Array, edges: Array) -> Array:
    starts = np.minimum(edges.astype(int), len(power) - 1)
    return np.add.reduceat(power[: starts[-1] + 1], starts)[:-1].astype(float)


def _tapered(samples: Array) -> Array:
    """An abrupt start would be a click that any two sounds share."""
    ramp = np.clip(np.linspace(0, 10, len(samples)), 0, 1)
    return samples * np.sin(np.pi / 2 * ramp * ramp[::-1]) ** 2


@lru_cache(maxsize=1024)
def _spread(count: int) -> Array:
    return np.linspace(0, count - 1, SKETCH_LENGTH).round().astype(int)


def _unit(values: Array) -> Array:
    size = np.sqrt(np.vdot(values, values))
    return values / size if 0 < size < np.inf else np.zeros_like(values)
