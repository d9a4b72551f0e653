"""Mel-frequency cepstral coefficients."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, NonNegative, Positive, Whole, with_init
from seqkern.core.records import Array, Utterance
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.features.spectra import (
    band_powers_and_energy,
    frame_starts,
    log_power,
    mel_filters,
    with_deltas,
)
from seqkern.io.audio import waveforms

_NOISE_SHARE = 0.1
_KEPT_POWER = 0.1


@with_init
class MFCC(BaseFrontEnd):
    """Audio to mel-frequency cepstral coefficients.

    Each float32 frame holds cepstra 1 to `n_cepstra`, the log energy, and then the slopes of both: 39 numbers
    by default. Cepstra are on HTK's scale, which is the orthonormal cosine transform of the bands' natural
    log amplitudes, liftered.

    Parameters
    ----------
    sample_rate : int, optional
        The rate at which audio is analysed, and that of plain arrays, in Hz. By default it is the lowest
        rate among the training recordings, or 16,000 if that is lower.
    window : float, default=0.025
        A frame's length, in seconds.
    shift : float, default=0.01
        From one frame to the next, in seconds.
    n_cepstra : int, default=12
        The number of cepstra kept, the zeroth not among them.
    n_filters : int, default=26
        The number of mel bands, which must be above `n_cepstra`.
    low_hz : float, default=0.0
        The lowest band's lower edge, in Hz.
    high_hz : float, optional
        The highest band's upper edge, in Hz. It is at most, and by default, half the sample rate.
    lifter : int, default=22
        The length of the sine lifter, which evens out the sizes of the cepstra, or 0 for none.
    deltas : int, default=2
        How many orders of slopes to append: 2 gives deltas and accelerations.
    normalize : bool, default=True
        Scale each clip to a peak of one, so that its level changes nothing.
    denoise : bool, default=False
        Subtract from each band its mean power over the clip's quietest tenth, by at most 10 dB.

    Attributes
    ----------
    sample_rate_ : int
        The rate at which audio is analysed.

    Examples
    --------
    >>> seqkern.MFCC().fit_transform([seqkern.Waveform(tone, 16000)])[0].shape
    (48, 39)
    """

    thread_safe = True
    _refuses_silence = False

    sample_rate: Count | None = None
    _: KW_ONLY
    window: Positive = 0.025
    shift: Positive = 0.01
    n_cepstra: Count = 12
    n_filters: Count = 26
    low_hz: NonNegative = 0.0
    high_hz: Positive | None = None
    lifter: Whole = 22
    deltas: Whole = 2
    normalize: bool = True
    denoise: bool = False

    @property
    def feature_groups(self) -> dict[str, range]:
        width = self.n_cepstra + 1
        slopes = {"deltas": range(width, width * (self.deltas + 1))} if self.deltas else {}
        return {"cepstra": range(self.n_cepstra), "energy": range(self.n_cepstra, width)} | slopes

    def analyse(self, samples: Array, sample_rate: int) -> Array:
        starts = frame_starts(len(samples), self._width(sample_rate), max(round(self.shift * sample_rate), 1))
        return self._frames_from(samples, sample_rate, starts)

    def analyse_at(self, record: Utterance, place: Callable[[int, int], Array]) -> Array:
        """Analyse a recording at chosen moments, and not at even steps.

        Parameters
        ----------
        record : Utterance
            A record with audio.
        place : callable
            Given the recording's length in samples and its rate, it returns each frame's centre, in samples.

        Returns
        -------
        array of shape (n_centres, n_features)
        """
        samples, width = self._samples(waveforms.sound_of(record)), self._width(self._rate)
        starts = np.rint(place(len(samples), self._rate) - width / 2).astype(np.int64)
        return self._frames_from(samples, self._rate, starts.clip(0, max(len(samples) - width, 0)))

    def _width(self, sample_rate: int) -> int:
        return max(round(self.window * sample_rate), 2)

    def _frames_from(self, samples: Array, sample_rate: int, starts: Array) -> Array:
        if self.normalize:
            samples = samples / (max(samples.max(), -samples.min()) or np.float32(1))
        powers = band_powers_and_energy(samples, starts, self._width(sample_rate), self._filters(sample_rate))
        if self.denoise:
            bands, energies = powers[:, :-1], powers[:, -1]
            quietest = np.argsort(energies, kind="stable")[: max(int(_NOISE_SHARE * len(starts)), 1)]
            np.maximum(bands - bands[quietest].mean(axis=0), _KEPT_POWER * bands, out=bands)
        static = log_power(powers) @ _cepstral_basis(self.n_filters, self.n_cepstra, self.lifter)
        return with_deltas(static, self.deltas)

    def _filters(self, sample_rate: int) -> Array:
        high_hz = min(self.high_hz or np.inf, sample_rate / 2)
        if self.low_hz >= high_hz:
            raise SeqkernError(
                f"MFCC: low_hz={self.low_hz} must lie below the top of the band, {high_hz:g} Hz."
            )
        if self.n_cepstra >= self.n_filters:
            raise SeqkernError(
                f"MFCC: n_cepstra={self.n_cepstra} needs n_filters above it, not {self.n_filters}."
            )
        return mel_filters(sample_rate, self._width(sample_rate), self.n_filters, self.low_hz, high_hz)


@cache
def _cepstral_basis(n_filters: int, n_cepstra: int, lifter: int) -> Array:
    """From log band powers to liftered cepstra of the log amplitudes. A last row and column pass the energy."""
    orders = np.arange(1, n_cepstra + 1)
    cosines = np.sqrt(2 / n_filters) * np.cos(
        np.pi * np.outer(np.arange(n_filters) + 0.5, orders) / n_filters
    )
    weights = 1 + lifter / 2 * np.sin(np.pi * orders / lifter) if lifter else 1
    return block_diag(0.5 * cosines * weights, 1).astype(np.float32)
