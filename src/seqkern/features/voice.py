"""Pitch, voice quality and loudness, frame by frame."""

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
_BLOCK = 256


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
    """`(4, n_frames)`: log pitch, periodicity, cepstral peak and log power."""
    taper = np.hanning(frames.shape[1]).astype(np.float32)
    size = fft_size(frames.shape[1] + sample_rate // LOWEST_PITCH)
    hertz = scipy.fft.rfftfreq(size, 1 / sample_rate).astype(np.float32)
    lags = np.arange(max(sample_rate // HIGHEST_PITCH, 1), sample_rate // LOWEST_PITCH)
    power = np.abs(scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper, size)) ** 2
    power += noise * (taper @ taper)

    # Compressing the spectrum keeps a strong formant from passing for the pitch.
    correlation = scipy.fft.irfft(power**0.7 / (1 + (hertz / HARMONICS_HZ) ** 4))
    # Undoing only half of the taper's decay favours the period over its multiples.
    decay = scipy.fft.irfft(np.abs(scipy.fft.rfft(taper, size)) ** 2)
    periodicity = correlation[:, lags] / correlation[:, :1] / np.sqrt(decay[lags] / decay[0])
    cepstrum = scipy.fft.irfft(np.log(power) * (hertz < CEPSTRUM_HZ))[:, lags]
    return np.stack(
        [
            np.log(sample_rate / lags[periodicity.argmax(axis=1)]),
            periodicity.max(axis=1),
            cepstrum.max(axis=1) - cepstrum.mean(axis=1),
            np.log(power.sum(axis=1)),
        ]
    )
