"""Random copies of a recording as another room, microphone and background would have given it."""

import zlib

import numpy as np
import scipy.fft

from seqkern.core.records import Array

SNR_DB = 5.0, 35.0
ROOM_CHANCE, REVERBERATION_SECONDS, DIRECT_TO_ECHO_DB = 0.4, (0.15, 0.8), (-8.0, 8.0)
NARROW_CHANCE, LOW_EDGE_HZ, HIGH_EDGE_HZ = 0.45, (150.0, 450.0), (2800.0, 4200.0)
LEAST_PASSED = 0.05
MARGIN_CHANCE, MARGIN_SECONDS = 0.5, 0.2
# The deviation of a microphone's or a noise's gain, at each of a few frequencies.
MICROPHONE_DB, NOISE_DB, N_KNOTS = 2.0, 4.0, 8
# A longer recording's copy is an excerpt, which bounds the time and memory that it takes.
LONGEST_SECONDS = 30


def degrade(
    samples: Array, sample_rate: int, rng: np.random.Generator, margin_chance: float = MARGIN_CHANCE
) -> Array:
    """float32 samples with coloured noise, and sometimes a room, a narrow band or more time on each side."""
    if (spare := len(samples) - LONGEST_SECONDS * sample_rate) > 0:
        samples = samples[rng.integers(spare) :][: LONGEST_SECONDS * sample_rate]
    margins = rng.uniform(0, MARGIN_SECONDS * sample_rate, 2) * (rng.random() < margin_chance)
    padded = np.pad(samples - samples.mean(), margins.astype(int))
    room = _room(sample_rate, rng) if rng.random() < ROOM_CHANCE else np.ones(1, np.float32)
    size = scipy.fft.next_fast_len(len(padded) + len(room), real=True)
    hertz = np.maximum(scipy.fft.rfftfreq(size, 1 / sample_rate), 50).astype(np.float32)

    spectrum = scipy.fft.rfft(padded, size) * _uneven(hertz, MICROPHONE_DB, rng)
    if len(room) > 1:
        spectrum *= scipy.fft.rfft(room, size)
    noise = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
    # From white to brown.
    noise *= hertz ** np.float32(-rng.uniform(-0.1, 1.0)) * _uneven(hertz, NOISE_DB, rng)
    gain = np.linalg.norm(spectrum) / np.linalg.norm(noise) * np.sqrt(size / len(samples))
    spectrum += np.float32(gain * 10 ** (-rng.uniform(*SNR_DB) / 20)) * noise
    if rng.random() < NARROW_CHANCE:
        low, high, order = rng.uniform(*LOW_EDGE_HZ), rng.uniform(*HIGH_EDGE_HZ), int(rng.integers(2, 9))
        passed = spectrum / np.sqrt((1 + (low / hertz) ** (2 * order)) * (1 + (hertz / high) ** (4 * order)))
        # A band that leaves a sound out, as a telephone's would a bird, gives no copy of that sound.
        if np.linalg.norm(passed) ** 2 > LEAST_PASSED * np.linalg.norm(spectrum) ** 2:
            spectrum = passed
    return scipy.fft.irfft(spectrum, size)[: len(padded)]


def seed_from(samples: Array) -> int:
    """A seed that belongs to the recording, whatever its level and its place in a corpus."""
    return zlib.crc32(np.packbits(samples > 0).tobytes())


def _room(sample_rate: int, rng: np.random.Generator) -> Array:
    """An impulse response: the direct sound, then noise that falls by 60 dB in the reverberation time."""
    length = int(rng.uniform(*REVERBERATION_SECONDS) * sample_rate)
    echoes = rng.standard_normal(length) * np.geomspace(1, 1e-3, length)
    echoes[0] = np.linalg.norm(echoes) * 10 ** (rng.uniform(*DIRECT_TO_ECHO_DB) / 20)
    return echoes.astype(np.float32)


def _uneven(hertz: Array, deviation_db: float, rng: np.random.Generator) -> Array:
    """Smooth random gains over frequency."""
    knots = np.geomspace(hertz[0], max(hertz[-1], 2 * hertz[0]), N_KNOTS)
    return np.interp(hertz, knots, 10 ** (rng.normal(0, deviation_db, N_KNOTS) / 20)).astype(np.float32)


def other_sound(n_samples: int, sample_rate: int, rng: np.random.Generator) -> Array:
    """Something that a microphone may pick up and no corpus is about: a rush, a beep, a buzz, a knock or a rattle."""
    time, top = np.arange(n_samples) / sample_rate, 0.45 * sample_rate
    if rng.random() < 0.5:
        hertz = np.maximum(scipy.fft.rfftfreq(n_samples, 1 / sample_rate), 50)
        colour = hertz ** -rng.uniform(-0.3, 1.2) * _uneven(hertz, 2 * NOISE_DB, rng)
        sound = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(n_samples)) * colour, n_samples)
    else:
        lowest, count = np.exp(rng.uniform(np.log(top / 50), np.log(top))), int(rng.integers(1, 7))
        partials = lowest * np.append(
            1, rng.uniform(1, 3, count - 1) if rng.random() < 0.5 else np.arange(2, count + 1)
        )
        glide = rng.normal(0, 0.1) * time / time[-1]
        glided = time * (1 + glide) if rng.random() < 0.5 else time
        sound = np.sin(2 * np.pi * np.outer(glided, partials[partials < top]) + rng.uniform(0, 7)).sum(axis=1)
    knots = rng.normal(0, rng.choice([0, 0.5, 1.5]), rng.integers(2, 30))
    shape = (
        np.interp(time, np.linspace(0, time[-1], len(knots)), knots) - rng.choice([0, 0, 6]) * time / time[-1]
    )
    return (sound * np.exp(shape)).astype(np.float32)


def steady_sound(n_samples: int, sample_rate: int, rng: np.random.Generator) -> Array:
    """What a microphone gives when nothing happens: hiss or rumble of any colour, or a hum over it."""
    hertz = np.maximum(scipy.fft.rfftfreq(n_samples, 1 / sample_rate), 20)
    if rng.random() < 0.3:  # white, pink or brown
        colour = hertz ** -rng.choice([0, 0.5, 1])
    else:
        colour = hertz ** -rng.uniform(-0.2, 1.2) * _uneven(hertz, rng.uniform(0, 6), rng)
    sound = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(n_samples)) * colour, n_samples)
    sound /= sound.std()
    if rng.random() < 0.4:
        lowest, orders = (
            np.exp(rng.uniform(np.log(45), np.log(sample_rate / 5))),
            np.arange(1, rng.integers(2, 12)),
        )
        orders = orders[orders * lowest < 0.45 * sample_rate]
        partials = np.sin(2 * np.pi * lowest / sample_rate * np.outer(np.arange(n_samples), orders))
        sound = partials @ orders ** -rng.uniform(0, 2) + sound * 10 ** rng.uniform(-4, -0.5)
    return (0.1 * sound).astype(np.float32)
