"""Mel-frequency cepstral coefficients."""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from seqkern.audio import samples_of
from seqkern.errors import SeqkernError
from seqkern.estimators import StatelessTransformer
from seqkern.features.spectra import (
    band_powers_and_energy,
    frame_starts,
    log_power,
    mel_filters,
    with_deltas,
)
from seqkern.parallel import blocks, thread_map
from seqkern.parameters import Count, NonNegative, Positive, Whole, check_parameters
from seqkern.sequences import Array, Sequences, carry

_CLIPS_A_TASK = 8
_NOISE_SHARE = 0.1
_KEPT_POWER = 0.1


class MFCC(StatelessTransformer):
    """Waveforms to float32 frames: cepstra 1 to `n_cepstra`, log energy, then the deltas of both.

    Cepstra are on HTK's scale: the orthonormal cosine transform of the bands' natural log amplitudes, liftered.

    Args:
        sample_rate: In Hz. Recordings are resampled to it; plain arrays are taken to have it.
        window: A frame's length, in seconds.
        shift: From one frame to the next, in seconds.
        n_cepstra: Cepstra kept, the zeroth not among them.
        n_filters: Mel bands, more than `n_cepstra`.
        low_hz: The lowest band's lower edge.
        high_hz: The highest band's upper edge; at most, and by default, half the sample rate.
        lifter: Length of the sine lifter, or 0 for none.
        deltas: Orders of slopes to append: 2 gives deltas and accelerations.
        normalize: Scale each clip to a peak of one, so that its level changes nothing.
        denoise: Subtract from each band its mean power over the clip's quietest tenth, by at most 10 dB.
    """

    def __init__(
        self,
        sample_rate: Count = 16000,
        *,
        window: Positive = 0.025,
        shift: Positive = 0.01,
        n_cepstra: Count = 12,
        n_filters: Count = 26,
        low_hz: NonNegative = 0.0,
        high_hz: Positive | None = None,
        lifter: Whole = 22,
        deltas: Whole = 2,
        normalize: bool = True,
        denoise: bool = False,
    ) -> None:
        self.sample_rate = sample_rate
        self.window = window
        self.shift = shift
        self.n_cepstra = n_cepstra
        self.n_filters = n_filters
        self.low_hz = low_hz
        self.high_hz = high_hz
        self.lifter = lifter
        self.deltas = deltas
        self.normalize = normalize
        self.denoise = denoise

    @property
    def window_samples(self) -> int:
        return max(round(self.window * self.sample_rate), 2)

    def transform(self, X: Sequences) -> Any:
        check_parameters(self)
        if len(X) == 0:
            raise SeqkernError("X holds no sequences.")

        def analyse_some(clips: slice) -> list[Array]:
            return [self.analyse(samples_of(item, self.sample_rate)) for item in X[clips]]

        batches = thread_map(analyse_some, blocks(len(X), _CLIPS_A_TASK))
        return carry(X, [frames for batch in batches for frames in batch])

    def analyse(self, samples: Array, starts: Array | None = None) -> Array:
        """The frames of float32 `samples`: one every `shift`, or one from each sample index in `starts`."""
        window = self.window_samples
        if starts is None:
            starts = frame_starts(len(samples), window, max(round(self.shift * self.sample_rate), 1))
        if self.normalize:
            samples = samples / (max(samples.max(), -samples.min()) or np.float32(1))
        powers = band_powers_and_energy(samples, starts, window, self._filters())
        if self.denoise:
            bands, energies = powers[:, :-1], powers[:, -1]
            quietest = np.argsort(energies, kind="stable")[: max(int(_NOISE_SHARE * len(starts)), 1)]
            np.maximum(bands - bands[quietest].mean(axis=0), _KEPT_POWER * bands, out=bands)
        static = log_power(powers) @ _cepstral_basis(self.n_filters, self.n_cepstra, self.lifter)
        return with_deltas(static, self.deltas)

    def _filters(self) -> Array:
        high_hz = min(self.high_hz or np.inf, self.sample_rate / 2)
        if self.low_hz >= high_hz:
            raise SeqkernError(
                f"MFCC: low_hz={self.low_hz} must lie below the top of the band, {high_hz:g} Hz."
            )
        if self.n_cepstra >= self.n_filters:
            raise SeqkernError(
                f"MFCC: n_cepstra={self.n_cepstra} needs n_filters above it, not {self.n_filters}."
            )
        return mel_filters(self.sample_rate, self.window_samples, self.n_filters, self.low_hz, high_hz)


@cache
def _cepstral_basis(n_filters: int, n_cepstra: int, lifter: int) -> Array:
    """From log band powers to liftered cepstra of the log amplitudes. A last row and column pass the energy."""
    orders = np.arange(1, n_cepstra + 1)
    cosines = np.sqrt(2 / n_filters) * np.cos(
        np.pi * np.outer(np.arange(n_filters) + 0.5, orders) / n_filters
    )
    weights = 1 + lifter / 2 * np.sin(np.pi * orders / lifter) if lifter else 1
    return block_diag(0.5 * cosines * weights, 1).astype(np.float32)
