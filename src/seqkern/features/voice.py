"""Pitch, voice quality and loudness, frame by frame."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter

from seqkern.core.records import Array
from seqkern.core.threads import blocks
from seqkern.features.spectra import fft_size

WINDOW_SECONDS = 0.05
LOWEST_PITCH, HIGHEST_PITCH = 60, 550
# In Hz. Periodicity is judged mostly below the first, and the cepstral peak below the second.
HARMONICS_HZ, CEPSTRUM_HZ = 1500, 3800
# A voiced frame is at least this periodic, and its log power is within this of the loudest frame's.
VOICED_PERIODICITY, VOICED_RANGE = 0.5, 7.0
# Frames at a time. With fewer, threads would wait on each other for the interpreter.
_BLOCK = 192


def voice_frames(sound: Array, centres: Array, sample_rate: int, noise: float) -> Array:
    """`(n_frames, 5)`: log pitch, log pitch about its median, periodicity, cepstral peak and loudness.

    Frames are centred on the sample indices `centres`. Pitch is interpolated across unvoiced ones. Detail
    below white noise of power `noise` is ignored.
    """
    window = round(WINDOW_SECONDS * sample_rate)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, window // 2 + 1), window)
    measures = [_measure(frames[centres[part]], sample_rate, noise) for part in blocks(len(centres), _BLOCK)]
    pitch, periodicity, cepstral_peak, level = np.hstack(measures)
    level -= level.max()
    voiced = (periodicity > VOICED_PERIODICITY) & (level > -VOICED_RANGE)
    voiced[np.argmax(periodicity + level)] = True
    contour = np.interp(centres, centres[voiced], median_filter(pitch[voiced], 5, mode="nearest"))
    loudness = np.exp(0.3 * level)  # Stevens's power law
    return np.column_stack(
        [contour, contour - np.median(contour[voiced]), periodicity, cepstral_peak, loudness]
    )


def _measure(frames: Array, sample_rate: int, noise: float) -> Array:
    """`(4, n_frames)`: log pitch, periodicity, cepstral peak and log power. It overwrites `frames`."""
    taper, size, lags, emphasis, n_cepstral_bins, gains = _analysis(sample_rate)
    frames -= frames.mean(axis=1, keepdims=True)
    frames *= taper
    spectra = scipy.fft.rfft(frames, size)
    power = np.square(np.abs(spectra))
    power += noise * (taper @ taper)
    level, logs = np.log(power.sum(axis=1)), np.log(power)

    # Compressing the spectrum keeps a strong formant from passing for the pitch.
    spectra[:] = np.exp(0.7 * logs) * emphasis
    correlation = scipy.fft.irfft(spectra)
    periodicity = correlation[:, lags] * gains
    spectra[:, :n_cepstral_bins], spectra[:, n_cepstral_bins:] = logs[:, :n_cepstral_bins], 0
    cepstrum = scipy.fft.irfft(spectra)[:, lags]
    return np.stack(
        [
            np.log(sample_rate / (lags.start + periodicity.argmax(axis=1))),
            periodicity.max(axis=1) / correlation[:, 0],
            cepstrum.max(axis=1) - cepstrum.mean(axis=1),
            level,
        ]
    )


class _Analysis(NamedTuple):
    taper: Array
    fft_size: int
    lags: slice
    emphasis: Array
    n_cepstral_bins: int
    lag_gains: Array


@cache
def _analysis(sample_rate: int) -> _Analysis:
    taper = np.hanning(round(WINDOW_SECONDS * sample_rate)).astype(np.float32)
    size = fft_size(len(taper) + sample_rate // LOWEST_PITCH)
    hertz = scipy.fft.rfftfreq(size, 1 / sample_rate).astype(np.float32)
    lags = slice(max(sample_rate // HIGHEST_PITCH, 1), sample_rate // LOWEST_PITCH)
    # Undoing only half of the taper's decay favours the period over its multiples.
    decay = scipy.fft.irfft(np.abs(scipy.fft.rfft(taper, size)) ** 2)
    emphasis = 1 / (1 + (hertz / HARMONICS_HZ) ** 4)
    return _Analysis(
        taper, size, lags, emphasis, int(np.sum(hertz < CEPSTRUM_HZ)), np.sqrt(decay[0] / decay[lags])
    )
