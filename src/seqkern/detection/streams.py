"""Streams to frames. However a stream is cut into blocks, its frames are the same."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.fft
import soxr

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Utterance
from seqkern.detection.network import RANGE
from seqkern.features.spectra import band_powers, log_power, mel_filters
from seqkern.features.standardize import Standardize
from seqkern.io.audio.waveforms import blocks_of
from seqkern.io.container import storable

_LOW_HZ, _HIGH_SHARE = 40.0, 0.47
_N_BANDS, _N_CEPSTRA = 40, 20


class StreamBuffer:
    """Rows that are addressed by their place in the whole stream. Those before `first` have been let go."""

    def __init__(self) -> None:
        self.first, self.rows = 0, np.empty(0, np.float32)

    @property
    def end(self) -> int:
        return self.first + len(self.rows)

    def append(self, rows: Array) -> None:
        if len(rows):
            self.rows = np.concatenate([self.rows, rows]) if len(self.rows) else np.array(rows)

    def between(self, start: int, stop: int) -> Array:
        """The rows from `start` up to `stop`, as far as the stream has them."""
        return self.rows[max(start - self.first, 0) : max(stop - self.first, 0)]

    def forget_before(self, place: int) -> None:
        count = min(max(place - self.first, 0), len(self.rows))
        self.first, self.rows = self.first + count, self.rows[count:]


def check_frame_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < np.inf:
        raise SeqkernError(f"The rate of a series' frames must be above 0, and is {rate:g}.")


class Resampler:
    def __init__(self, rate: float, wanted: float) -> None:
        self._stream = soxr.ResampleStream(rate, wanted, 1) if rate != wanted else None

    def __call__(self, samples: Array, last: bool) -> Array:
        return self._stream.resample_chunk(samples, last) if self._stream else samples


class MelFrames:
    """Log mel powers. Frame `t` stands for the samples from `t * hop` up to the next frame's."""

    def __init__(self, sample_rate: int, hop: int, n_bands: int) -> None:
        self.hop, self.window = hop, round(2.5 * hop)
        self._filters = mel_filters(sample_rate, self.window, n_bands, _LOW_HZ, _HIGH_SHARE * sample_rate)
        self._samples, self._count = StreamBuffer(), 0

    def __call__(self, samples: Array, last: bool) -> Array:
        buffer, lead = self._samples, (self.window - self.hop) // 2
        buffer.append(samples)
        ready = -(-buffer.end // self.hop) if last else (buffer.end + lead - self.window) // self.hop + 1
        if ready <= self._count or (buffer.end < self.window and not last):
            return np.empty((0, self._filters.shape[1]), np.float32)
        # At either end, the window stops at the edge.
        starts = (np.arange(self._count, ready) * self.hop - lead).clip(0, max(buffer.end - self.window, 0))
        powers = band_powers(buffer.rows, starts - buffer.first, self.window, self._filters)
        self._count = ready
        buffer.forget_before(int(starts[-1]) - 1)
        return log_power(powers)


class PooledFrames:
    """A series, standardised, as the mean and the deviation of every `hop` frames."""

    def __init__(self, hop: int, scaling: Standardize) -> None:
        self.hop, self._scaling, self._series = hop, scaling, StreamBuffer()

    def __call__(self, frames: Array, last: bool) -> Array:
        buffer = self._series
        buffer.append(self._scaling.transform([frames])[0] if len(frames) else frames)
        count = -(-len(buffer.rows) // self.hop) if last else len(buffer.rows) // self.hop
        if count == 0:
            return np.empty((0, len(self._scaling.mean_) * (1 + (self.hop > 1))), np.float32)
        steps = buffer.rows[np.arange(count * self.hop).clip(max=len(buffer.rows) - 1).reshape(count, -1)]
        buffer.forget_before(buffer.first + count * self.hop)
        return np.hstack([steps.mean(axis=1), steps.std(axis=1)][: 1 + (self.hop > 1)], dtype=np.float32)


@storable
@dataclass(frozen=True, eq=False)
class StreamFraming:
    """How a model of events frames a stream of `rate` samples or frames a second. A series has a `scaling`."""

    sample_rate: int | None
    rate: float
    hop: int
    scaling: Standardize | None

    def framer(self) -> MelFrames | PooledFrames:
        return (
            PooledFrames(self.hop, self.scaling)
            if self.scaling
            else MelFrames(round(self.rate), self.hop, _N_BANDS)
        )

    def cut(self, frames: Array) -> Utterance:
        """An event's frames as its labeller sees them: for audio, cepstra that its level doesn't change."""
        if self.sample_rate:
            frames = scipy.fft.dct(np.maximum(frames - frames.max(), -RANGE), norm="ortho")[:, :_N_CEPSTRA]
        return Utterance(frames, kind="frames")


def stream_of(record: Utterance, frame_rate: float | None) -> Iterable[tuple[Array, float]]:
    """A long recording's samples or frames, a block at a time, each with their rate."""
    return blocks_of(record.audio) if record.audio else [(record.data, frame_rate or 1.0)]
