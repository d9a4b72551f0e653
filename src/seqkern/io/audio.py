"""Reading and resampling audio."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Recording, Utterance, Waveform

# Limits on one sequence, whether a whole file or a segment of one.
MAX_SECONDS = 3600
MAX_SAMPLES = 48_000 * MAX_SECONDS
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000
MAX_CHANNELS = 64
# The highest rate at which audio is analysed unasked, and the rate of an array that comes without one.
DEFAULT_RATE = 16_000

_BLOCK_VALUES = 2**22


def read(recording: Recording) -> Waveform:
    """The recording's segment as mono float32, at the file's own rate."""
    with opened(recording.path) as file:
        try:
            first, last = span(recording.start, recording.end, file.samplerate, file.frames)
        except SeqkernError as error:
            raise SeqkernError(f"{recording.path}: {error}") from error
        if first:
            file.seek(first)
        samples, length = np.empty(last - first, np.float32), 0
        for block in mono_blocks(file, last - first):
            samples[length : length + len(block)] = block
            length += len(block)
        return Waveform(samples[:length], file.samplerate)


@contextmanager
def opened(path: str) -> Iterator[soundfile.SoundFile]:
    """The file, with its format taken from its content. Errors, while reading too, become the project's."""
    try:
        # libsndfile closes the descriptor that it is given, even on failure, so it gets one of its own.
        with Path(path).open("rb", buffering=0) as raw, soundfile.SoundFile(os.dup(raw.fileno())) as file:
            if not LOWEST_RATE <= file.samplerate <= HIGHEST_RATE:
                allowed = f"{LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz"
                raise SeqkernError(f"{path}: its sample rate is {file.samplerate:,} Hz, outside {allowed}.")
            yield file
    except OSError as error:
        raise SeqkernError(f"{path}: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise SeqkernError(
            f"{path}: cut short, damaged or not audio ({error.error_string.rstrip('.')})."
        ) from error


def span(start: float | None, end: float | None, rate: int, length: int) -> tuple[int, int]:
    """A segment's first sample and the one after its last, within a recording of `length` samples."""
    last = length if end is None else min(max(round(end * rate), 0), length)
    first = min(max(round((start or 0.0) * rate), 0), last)
    if last - first > (most := min(MAX_SECONDS * rate, MAX_SAMPLES)):
        raise SeqkernError(
            f"longer than the limit of {most / rate / 60:g} minutes for one sequence. "
            "Cut it into segments with a manifest's start and end."
        )
    return first, last


def mono_blocks(file: soundfile.SoundFile, length: int) -> Iterator[Array]:
    """The next `length` samples, or as many as there are, as float32 blocks of bounded size."""
    while length > 0:
        channels = file.read(min(length, _BLOCK_VALUES // file.channels), dtype="float32", always_2d=True)
        if len(channels) == 0:
            return
        length -= len(channels)
        yield channels[:, 0] if file.channels == 1 else channels.mean(axis=1)


def sound_of(record: Utterance) -> Waveform:
    """The record's audio as checked mono float32, at its own rate."""
    if record.audio is None:
        raise SeqkernError("This method needs audio (files or waveforms), not frames.")
    sound = read(record.audio) if isinstance(record.audio, Recording) else record.audio
    samples = np.asarray(sound.samples, dtype=np.float32)
    if samples.ndim == 2 and 0 < min(samples.shape) <= MAX_CHANNELS:
        samples = samples.mean(axis=int(samples.shape[0] >= samples.shape[1]))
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
    for path in {sound.path for sound in sounds if isinstance(sound, Recording)}:
        with opened(path) as file:
            rates.add(file.samplerate)
    return min(rates)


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
