"""The front end of `auto`: spectrum and voice, whatever a clip's level and the silence around it."""

from dataclasses import KW_ONLY
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np
import scipy.fft
from pydantic import Field
from scipy.ndimage import median_filter

from seqkern.core.parameters import Positive, Whole, with_init
from seqkern.core.records import Array
from seqkern.core.threads import blocks
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.features.levels import trim_and_level
from seqkern.features.spectra import PREEMPHASIS, band_powers, fft_size, mel_filters
from seqkern.io.audio import waveforms

WINDOW_SECONDS, SHIFT_SECONDS = 0.025, 0.01
N_FILTERS, N_CEPSTRA, N_BANDS = 40, 10, 10
# The filters stop short of half the sample rate, where resamplers differ.
LOW_HZ, HIGH_SHARE = 40.0, 0.47

VOICE_WINDOW_SECONDS = 0.05
LOWEST_PITCH, HIGHEST_PITCH = 60, 550
# In Hz. Periodicity is judged mostly below the first, and the cepstral peak below the second.
HARMONICS_HZ, CEPSTRUM_HZ = 1500, 3800
# A voiced frame is at least this periodic, and its log power is within this of the loudest frame's.
VOICED_PERIODICITY, VOICED_RANGE = 0.5, 7.0
# Frames at a time. With fewer, threads would wait on each other for the interpreter.
_BLOCK = 192


@with_init
class Descriptors(BaseFrontEnd):
    """The front end of `auto`: spectrum and voice, whatever a clip's level and the silence around it.

    Every 10 ms it gives 10 cepstra, 10 broad log bands, pitch, pitch about its median, periodicity, cepstral
    peak and loudness. Ready-made frames pass unchanged.

    Parameters
    ----------
    sample_rate : int, optional
        The rate at which audio is analysed, and that of plain arrays, in Hz. By default it is the lowest
        rate among the training recordings, or 16,000 if that is lower.
    range_db : float, default=45.0
        Spectral detail this many decibels below the clip's loudest moment is ignored, and rounding noise
        with it.
    bands : bool, default=True
        Include the broad bands.
    voice : bool, default=True
        Include pitch, voice quality and loudness.
    widen : bool, default=True
        Choose the band from the training recordings. It ends at 8 kHz unless a fifth of them lie mostly above
        that. Then the rate is doubled until it holds them, and they are analysed as if slowed down to 16 kHz.
    n_copies : int, default=1
        How many degraded copies of each recording a method trains on as well. A copy has random coloured noise,
        and sometimes a room, a telephone's band or wider margins.

    Attributes
    ----------
    sample_rate_ : int
        The rate at which audio is analysed.

    Examples
    --------
    >>> seqkern.Descriptors().fit_transform([seqkern.Waveform(tone, 16000)])[0].shape
    (50, 25)
    """

    thread_safe = True
    _passes_frames = True
    _measures_level = True
    window, shift = WINDOW_SECONDS, SHIFT_SECONDS

    sample_rate: Annotated[int, Field(ge=2000)] | None = None
    _: KW_ONLY
    range_db: Positive = 45.0
    bands: bool = True
    voice: bool = True
    widen: bool = True
    n_copies: Whole = 1

    @property
    def feature_groups(self) -> dict[str, range]:
        end = N_CEPSTRA + N_BANDS if self.bands else N_CEPSTRA
        voice = {
            "pitch": range(end, end + 2),
            "voice quality": range(end + 2, end + 4),
            "loudness": range(end + 4, end + 5),
        }
        return {"spectrum": range(end)} | (voice if self.voice else {})

    @property
    def _usual_rate(self) -> int:
        return min(self.sample_rate or self._rate, waveforms.DEFAULT_RATE)

    @property
    def _slowing(self) -> float:
        return max(self._rate / waveforms.DEFAULT_RATE, 1.0) if self.widen else 1.0

    def analyse(self, samples: Array, sample_rate: int) -> Array:
        rate, noise = round(sample_rate / self._slowing), 10 ** (-self.range_db / 10)
        sound = trim_and_level(samples, rate)
        centres = np.arange(0, len(sound), round(SHIFT_SECONDS * rate))
        spectra = _log_mel_spectra(sound, centres, rate, noise)
        columns = [scipy.fft.dct(spectra, norm="ortho")[:, :N_CEPSTRA]]
        if self.bands:
            columns.append(spectra.reshape(len(spectra), N_BANDS, -1).mean(axis=2))
        if self.voice:
            columns.append(voice_frames(sound, centres, rate, noise))
        return np.hstack(columns, dtype=np.float32)


def _log_mel_spectra(sound: Array, centres: Array, sample_rate: int, noise: float) -> Array:
    """`(n_frames, N_FILTERS)`, with the expected power of white noise of power `noise` added."""
    window = round(WINDOW_SECONDS * sample_rate)
    filters = mel_filters(sample_rate, window, N_FILTERS, LOW_HZ, HIGH_SHARE * sample_rate)
    emphasis = np.abs(1 - PREEMPHASIS * np.exp(1j * np.linspace(0, np.pi, len(filters)))) ** 2
    floor = noise * np.sum(np.hamming(window) ** 2) * emphasis @ filters
    return np.log(band_powers(np.pad(sound, window // 2), centres, window, filters) + floor)


def voice_frames(sound: Array, centres: Array, sample_rate: int, noise: float) -> Array:
    """`(n_frames, 5)`: log pitch, log pitch about its median, periodicity, cepstral peak and loudness.

    Frames are centred on the sample indices `centres`. Pitch is interpolated across unvoiced ones. Detail
    below white noise of power `noise` is ignored.
    """
    window = round(VOICE_WINDOW_SECONDS * sample_rate)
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
    taper = np.hanning(round(VOICE_WINDOW_SECONDS * sample_rate)).astype(np.float32)
    size = fft_size(len(taper) + sample_rate // LOWEST_PITCH)
    hertz = scipy.fft.rfftfreq(size, 1 / sample_rate).astype(np.float32)
    lags = slice(max(sample_rate // HIGHEST_PITCH, 1), sample_rate // LOWEST_PITCH)
    # Undoing only half of the taper's decay favours the period over its multiples.
    decay = scipy.fft.irfft(np.abs(scipy.fft.rfft(taper, size)) ** 2)
    emphasis = 1 / (1 + (hertz / HARMONICS_HZ) ** 4)
    return _Analysis(
        taper, size, lags, emphasis, int(np.sum(hertz < CEPSTRUM_HZ)), np.sqrt(decay[0] / decay[lags])
    )
