"""A small source-filter synthesiser: pulses and noise, shaped by moving formants."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seqkern.core.records import Array

SAMPLE_RATE = 16_000
_HOP, _FFT = 128, 512
_WINDOW = np.hanning(2 * _HOP + 1)[:-1].astype(np.float32)
_HERTZ = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE).astype(np.float32)
_UPPER_FORMANTS = (3500.0, 4500.0)
_BANDWIDTHS = (90.0, 120.0, 170.0, 250.0, 300.0)
_FORMANT_LEVELS = (1.0, 0.6, 0.4, 0.2, 0.08)


class Sound(NamedTuple):
    """A steady stretch of speech. Levels are amplitudes, with a vowel's voicing at 1."""

    seconds: float
    formants: tuple[float, float, float]
    voicing: float = 0.0
    aspiration: float = 0.0
    frication: float = 0.0
    frication_hertz: float = 4000.0


@dataclass(frozen=True)
class Voice:
    """How someone sounds.

    Attributes:
        pitch: Hertz.
        formant_scale: 1 for a long vocal tract, up to about 1.2 for a short one.
        tilt: Decibels an octave by which voicing falls above 500 Hz.
        breath: Noise in the voicing, as a share of its amplitude.
        jitter: The pitch's unsteadiness, in octaves.
        noise: The room's, as a share of the speech's amplitude.
    """

    pitch: float
    formant_scale: float
    tilt: float
    breath: float
    jitter: float
    noise: float


def speak(sounds: list[Sound], voice: Voice, melody: Array, rng: np.random.Generator) -> Array:
    """Samples that peak at 1. `melody` is in octaves from the voice's pitch, spread evenly over the time."""
    ends = np.rint(np.cumsum([sound.seconds for sound in sounds]) * SAMPLE_RATE).astype(int)
    length = ends[-1]
    current = np.repeat(np.arange(len(sounds)), np.diff(ends, prepend=0))
    levels = np.array([(sound.voicing, sound.aspiration, sound.frication) for sound in sounds])
    voicing, aspiration, frication = (_smooth(level, 65) for level in levels[current].T)

    octaves = _stretch(melody, length) + voice.jitter * _stretch(rng.normal(size=length // 160 + 2), length)
    cycles = np.floor(np.cumsum(voice.pitch * 2**octaves) / SAMPLE_RATE)
    pulses = np.diff(cycles, prepend=0) * np.sqrt(SAMPLE_RATE / voice.pitch)
    breath, hiss, room = rng.standard_normal((3, length))

    framed = current[np.minimum(np.arange(0, length + _HOP, _HOP), length - 1)]
    targets = np.array([(*sound.formants, *_UPPER_FORMANTS) for sound in sounds])[framed]
    tract = sum(
        level * _resonance(_smooth(track, 9) * voice.formant_scale, bandwidth)
        for track, bandwidth, level in zip(targets.T, _BANDWIDTHS, _FORMANT_LEVELS, strict=True)
    )
    slope = np.maximum(_HERTZ / 500, 1) ** np.float32(-voice.tilt / 6)
    hiss_hertz = np.array([sound.frication_hertz for sound in sounds])[framed] * voice.formant_scale
    spectra = (
        _spectra(voicing * pulses, len(framed)) * (tract * slope)
        + _spectra((aspiration + voice.breath * voicing) * breath, len(framed)) * tract
        + _spectra(frication * hiss, len(framed)) * _resonance(hiss_hertz, 1500.0)
    )
    speech = _overlap_add(spectra)[:length]
    speech += voice.noise * np.sqrt(np.average(speech**2, weights=voicing**2)) * room
    return speech / np.abs(speech).max()


def _smooth(values: Array, width: int) -> Array:
    window = np.hanning(width)
    return np.convolve(np.pad(values, width // 2, mode="edge"), window / window.sum(), mode="valid")


def _stretch(values: Array, length: int) -> Array:
    return np.interp(np.linspace(0, len(values) - 1, length), np.arange(len(values)), values)


def _resonance(centres: Array, bandwidth: float) -> Array:
    """`(n_frames, n_bins)` gains of a peak that moves through `centres`."""
    return 1 / (1 + ((_HERTZ - centres[:, None].astype(np.float32)) / bandwidth) ** 2)


def _spectra(source: Array, n_frames: int) -> Array:
    """Frame `i` is centred on sample `i * _HOP`, with room on both sides for the filter's ringing."""
    padded = np.pad(source.astype(np.float32), (_HOP, 2 * _HOP))
    frames = sliding_window_view(padded, 2 * _HOP)[::_HOP][:n_frames] * _WINDOW
    return np.fft.rfft(np.pad(frames, ((0, 0), (_HOP, _HOP))))


def _overlap_add(spectra: Array) -> Array:
    quarters = np.fft.irfft(spectra).reshape(len(spectra), 4, _HOP)
    hops = np.zeros((len(spectra) + 3, _HOP))
    for quarter in range(4):
        hops[quarter : quarter + len(spectra)] += quarters[:, quarter]
    return hops.ravel()[2 * _HOP :]
