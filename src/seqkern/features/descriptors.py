"""The front end of `auto`: spectrum and voice, whatever a clip's level and the silence around it."""

from typing import Annotated, Any

import numpy as np
import scipy.fft
from pydantic import Field

from seqkern.audio import has_audio, samples_of
from seqkern.estimators import StatelessTransformer
from seqkern.features.spectra import PREEMPHASIS, band_powers, mel_filters
from seqkern.features.trimming import trim_and_level
from seqkern.features.voice import voice_frames
from seqkern.parallel import thread_map
from seqkern.parameters import Positive, check_parameters
from seqkern.sequences import Array, Sequences, carry, frame_arrays

WINDOW_SECONDS, SHIFT_SECONDS = 0.025, 0.01
N_FILTERS, N_CEPSTRA, N_BANDS = 40, 10, 10
# The filters stop short of half the sample rate, where resamplers differ.
LOW_HZ, HIGH_SHARE = 40.0, 0.47


class Descriptors(StatelessTransformer):
    """Audio to frames every 10 ms: 10 cepstra, 10 broad log bands and `voice_frames`. Frames pass unchanged.

    Args:
        sample_rate: In Hz. Recordings are resampled to it; plain arrays are taken to have it.
        range_db: Spectral detail this far below the clip's loudest moment is ignored, rounding noise with it.
        bands: Include the broad bands.
        voice: Include pitch, voice quality and loudness.
    """

    def __init__(
        self,
        sample_rate: Annotated[int, Field(ge=2000)] = 16000,
        *,
        range_db: Positive = 45.0,
        bands: bool = True,
        voice: bool = True,
    ) -> None:
        self.sample_rate = sample_rate
        self.range_db = range_db
        self.bands = bands
        self.voice = voice

    def transform(self, X: Sequences) -> Any:
        check_parameters(self)
        if len(X) == 0 or not has_audio(X[0]):
            return carry(X, frame_arrays(X))
        return carry(X, list(thread_map(self._analyse, list(X))))

    def _analyse(self, item: Any) -> Array:
        rate, noise = self.sample_rate, 10 ** (-self.range_db / 10)
        sound = trim_and_level(samples_of(item, rate), rate)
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
