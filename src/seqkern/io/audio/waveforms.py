"""Audio as mono samples: reading it, mixing its channels, and resampling it."""

import os
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import soxr

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Recording, Utterance, Waveform
from seqkern.io.audio.decoders import Source, opened
from seqkern.io.limits import HIGHEST_RATE, LOWEST_RATE, MAX_CHANNELS, MAX_SAMPLES, MAX_SECONDS

# The highest rate at which audio is analysed unasked, and the rate of an array that comes without one.
DEFAULT_RATE = 16_000
# Stands for a recording's end while its length is not known.
OPEN_END = 2**62


# A channel whose correlation with the loudest one is below this was wired the other way round.
_OPPOSITE = -0.5

_MOST_BYTES = 2**31
_SAMPLE_BYTES = 4


@dataclass(frozen=True)
class Channel(Recording):
    """One channel of a recording, counted from 0, as one side of a telephone call is."""

    channel: int = 0


def read(recording: Recording) -> Waveform:
    """The recording's segment as mono float32, at the file's own rate."""
    path, channel = recording.path, getattr(recording, "channel", None)
    with opened(path) as source:
        first, last = span(recording.start, recording.end, source.rate)
        blocks: Iterable[Array]
        if (first, last) == (0, OPEN_END):
            blocks = mono_blocks(path, source, channel)
        elif source.between:
            blocks = _mono(source.between(first, last), path, source, channel)
        else:
            key = _version(path), channel
            blocks = [_decoded.between(key, lambda: mono_blocks(path, source, channel), first, last)]
        parts, length = [np.empty(0, np.float32)], 0
        for block in blocks:
            parts.append(block)
            check_length(length := length + len(block), source.rate)
        return Waveform(np.concatenate(parts), source.rate)


def blocks_of(sound: Recording | Waveform) -> Iterator[tuple[Array, float]]:
    """A recording of any length, or its segment, as mono blocks of bounded size, each with their rate."""
    if isinstance(sound, Waveform):
        mono = sound_of(Utterance(audio=sound))
        yield mono.samples, mono.sample_rate
        return
    with opened(sound.path) as source:
        (first, last), position = span(sound.start, sound.end, source.rate), 0
        for block in mono_blocks(sound.path, source, sound.channel if isinstance(sound, Channel) else None):
            wanted = block[max(first - position, 0) : last - position]
            if not np.isfinite(wanted).all():
                raise SeqkernError("holds NaN or infinity.")
            if len(wanted):
                yield wanted, source.rate
            if (position := position + len(block)) >= last:
                return


def span(start: float | None, end: float | None, rate: int) -> tuple[int, int]:
    """A segment's first sample and the one after its last, if the recording lasts that long."""
    last = OPEN_END if end is None else round(min(max(end * rate, 0), OPEN_END))
    return round(min(max((start or 0.0) * rate, 0), last)), last


def check_length(n_samples: float, rate: int) -> None:
    if n_samples > (most := min(MAX_SECONDS * rate, MAX_SAMPLES)):
        raise SeqkernError(
            f"longer than the limit of {most / rate / 60:g} minutes for one sequence. "
            "Cut it into segments with a manifest's start and end."
        )


def mono_blocks(path: str, source: Source, channel: int | None = None) -> Iterator[Array]:
    """The whole recording, or one channel of it, as float32 blocks of bounded size."""
    blocks = source.blocks()
    head = list(islice(blocks, 2))
    if len(head) == 1 and channel is None and source.channels > 1:
        return iter([mixed(head[0], polarity(head))])
    return _mono(chain(head, blocks), path, source, channel)


def _mono(blocks: Iterable[Array], path: str, source: Source, channel: int | None) -> Iterator[Array]:
    if channel is None and source.channels > 1:
        signs = _polarity(*_version(path))
        return (mixed(block, signs) for block in blocks)
    if (channel or 0) >= source.channels:
        raise SeqkernError(f"has no channel {channel}. It has {source.channels}, counted from 0.")
    return (np.ascontiguousarray(block[:, channel or 0]) for block in blocks)


@lru_cache(maxsize=2**14)
def _polarity(path: str, *version: int) -> Array:
    """It is taken from the whole recording, so that a segment is mixed as the rest is."""
    with opened(path) as source:
        return polarity(source.blocks())


def _version(path: str) -> tuple[str, int, int, int]:
    state = Path(path).stat()
    return path, state.st_ino, state.st_size, state.st_mtime_ns


def dither(seconds: float, rate: int, seed: int) -> Waveform:
    """What stands in for digital silence, which has no spectrum: noise as faint as 16 bits can hold."""
    return Waveform(
        np.random.default_rng(seed).normal(0, 2**-15, round(seconds * rate)).astype(np.float32), rate
    )


def rate_of(path: str) -> int:
    with opened(path) as source:
        return source.rate


def coding_of(path: str) -> str:
    """The file's channels and kind of samples, in words that are the same for files made alike."""
    with opened(path) as source:
        return f"{source.channels} {source.subtype}"


def sound_of(record: Utterance) -> Waveform:
    """The record's audio as checked mono float32, at its own rate."""
    if record.audio is None:
        raise SeqkernError("This method needs audio (files or waveforms), not frames.")
    sound = read(record.audio) if isinstance(record.audio, Recording) else record.audio
    samples = np.asarray(sound.samples, dtype=np.float32)
    if samples.ndim == 2 and 0 < min(samples.shape) <= MAX_CHANNELS:
        samples = samples if samples.shape[0] >= samples.shape[1] else samples.T
        samples = mixed(samples, polarity([samples]))
    if samples.ndim != 1 or samples.size == 0 or not np.isfinite(samples).all():
        raise SeqkernError(
            f"A waveform of shape {samples.shape} is empty, is not audio, or holds NaN or infinity."
        )
    return Waveform(np.ascontiguousarray(samples), checked_rate(sound.sample_rate))


def samples_of(record: Utterance, sample_rate: int) -> Array:
    """The record's audio as mono float32 samples at `sample_rate`."""
    return resampled(sound_of(record), sample_rate).samples


def resampled(sound: Waveform, sample_rate: int) -> Waveform:
    if sound.sample_rate == sample_rate:
        return sound
    return Waveform(soxr.resample(sound.samples, sound.sample_rate, sample_rate), sample_rate)


def lowest_rate(records: Iterable[Utterance]) -> int:
    """The lowest sample rate among the records' audio."""
    sounds = [record.audio for record in records]
    rates = {checked_rate(sound.sample_rate) for sound in sounds if isinstance(sound, Waveform)}
    paths = {sound.path for sound in sounds if isinstance(sound, Recording)}
    return min(rates | set(map(rate_of, paths)))


def analysis_rate(lowest: int) -> int:
    """The rate for a corpus: its lowest, or the band that only some recordings have could give their class away."""
    return min(lowest, DEFAULT_RATE)


def checked_rate(rate: Any) -> int:
    if not isinstance(rate, int | float | np.number) or not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise SeqkernError(
            f"A sample rate of {rate!r} is outside {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz. "
            "For a series that is not sound, use seqkern.Frames(values, rate)."
        )
    return round(float(rate))


def polarity(blocks: Iterable[Array]) -> Array:
    """1 or -1 for each channel of a recording's `(n_samples, n_channels)` blocks. The first has 1."""
    with np.errstate(all="ignore"):
        centred = (block.T - block.T.mean(axis=1, keepdims=True) for block in blocks)
        products = np.atleast_2d(sum(block @ block.T for block in centred)).astype(float)
        power = products.diagonal()
        opposite = products[power.argmax()] < _OPPOSITE * np.sqrt(power * power.max())
    return np.where(opposite == opposite[0], 1, -1).astype(np.float32)


def mixed(block: Array, signs: Array) -> Array:
    if block.shape[1] == 1:
        return block[:, 0]
    return (block * signs if signs.min() < 0 else block).mean(axis=1)


class Spill:
    """Mono float32 samples by key. It starts afresh once it is full, and in a forked process."""

    _file: IO[bytes] | None
    _places: dict[Hashable, tuple[int, int]]

    def __init__(self) -> None:
        self._forget()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def between(self, key: Hashable, decode: Callable[[], Iterable[Array]], first: int, last: int) -> Array:
        """The samples from `first` up to `last`, or as many as there are, of those that `decode` gives."""
        with self._lock:
            if self._file is None or (key not in self._places and self._file.seek(0, 2) > _MOST_BYTES):
                if self._file:
                    self._file.close()
                self._file, self._places = tempfile.TemporaryFile(buffering=0), {}  # noqa: SIM115
            if key not in self._places:
                offset = self._file.seek(0, os.SEEK_END)
                for block in decode():
                    block.tofile(self._file)
                self._places[key] = offset, (self._file.tell() - offset) // _SAMPLE_BYTES
            offset, length = self._places[key]
            self._file.seek(offset + min(first, length) * _SAMPLE_BYTES)
            return np.fromfile(self._file, np.float32, max(min(last, length) - first, 0))

    def _forget(self) -> None:
        self._lock, self._file, self._places = threading.Lock(), None, {}


_decoded = Spill()
