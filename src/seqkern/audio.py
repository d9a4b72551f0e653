"""Reading and resampling audio."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from seqkern.errors import SeqkernError
from seqkern.sequences import Array, Recording, Utterance, Waveform

# Limits on one sequence, whether a whole file or a segment of one.
MAX_SECONDS = 3600
MAX_SAMPLES = 48_000 * MAX_SECONDS
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000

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


def has_audio(item: Any) -> bool:
    """Whether `item` is sound: a record with audio, or a plain one-dimensional array."""
    if isinstance(item, Utterance):
        return item.audio is not None or np.ndim(item.data) == 1
    return np.ndim(item) == 1


def samples_of(item: Any, sample_rate: int) -> Array:
    """Mono float32 samples at `sample_rate`. A plain array is taken to be at that rate already."""
    if not has_audio(item):
        raise SeqkernError("This method needs waveforms (one-dimensional arrays or audio files), not frames.")
    if isinstance(item, Utterance) and item.audio is not None:
        sound = read(item.audio) if isinstance(item.audio, Recording) else item.audio
    else:
        sound = Waveform(item.data if isinstance(item, Utterance) else item, sample_rate)
    samples = np.ascontiguousarray(sound.samples, dtype=np.float32)
    if samples.size == 0 or not np.isfinite(samples).all():
        raise SeqkernError("A waveform is empty, or holds NaN or infinity.")
    if sound.sample_rate == sample_rate:
        return samples
    return soxr.resample(samples, sound.sample_rate, sample_rate)
