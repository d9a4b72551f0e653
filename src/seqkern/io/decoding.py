"""An audio file of any format as blocks of samples, from the library that reads it whole."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import soundfile

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.records import Array
from seqkern.io import limits, truncation

_BLOCK_VALUES = 2**22
_UNKNOWN_LENGTHS = (0, 2**63 - 1)
# In these, a sample doesn't depend on those before it. Elsewhere a seek gives other values than reading on.
_PLAIN_SAMPLES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
# libsndfile can stop before the end of these.
_READ_IN_PART = ("MPEG", "ALAC")


@dataclass(frozen=True)
class Source:
    """An open recording.

    Attributes:
        seconds: How long its header says that it lasts, if it says so.
        blocks: Reads it to its end, once, as `(n_samples, n_channels)` float32 blocks of bounded size.
        between: Reads the blocks from one sample up to another. None where seeking is not exact.
    """

    rate: int
    channels: int
    seconds: float | None
    blocks: Callable[[], Iterator[Array]]
    between: Callable[[int, int], Iterator[Array]] | None = None
    comment: str = ""
    subtype: str = ""


@contextmanager
def opened(path: str) -> Iterator[Source]:
    """The file, with its format taken from its content. Errors, while reading too, become the project's."""
    with blaming(path):
        try:
            with Path(path).open("rb", buffering=0) as raw, _source(Path(path), raw) as source:
                if not limits.LOWEST_RATE <= source.rate <= limits.HIGHEST_RATE:
                    allowed = f"{limits.LOWEST_RATE:,} to {limits.HIGHEST_RATE:,} Hz"
                    raise SeqkernError(f"its sample rate is {source.rate:,} Hz, outside {allowed}.")
                yield source
        except OSError as error:
            raise SeqkernError(f"{error.strerror}.") from error
        except soundfile.LibsndfileError as error:
            raise SeqkernError(
                f"cut short, damaged or not audio ({error.error_string.rstrip('.')})."
            ) from error


@contextmanager
def _source(path: Path, raw: IO[bytes]) -> Iterator[Source]:
    unfinished = truncation.is_unfinished_wav(path)
    if not unfinished and not truncation.may_have_parts(path) and (file := _sound_file(raw)) is not None:
        with file:
            if file.frames not in _UNKNOWN_LENGTHS and not file.subtype.startswith(_READ_IN_PART):
                between = partial(_between, file) if file.subtype.startswith(_PLAIN_SAMPLES) else None
                blocks = partial(_whole, path, _between(file, 0, file.frames), file)
                seconds = file.frames / file.samplerate
                yield Source(
                    file.samplerate, file.channels, seconds, blocks, between, file.comment, file.subtype
                )
                return
            unfinished = file.frames == 0 and file.format.startswith(("WAV", "RF64"))
    from seqkern.io import ffmpeg

    raw.seek(0)
    with ffmpeg.opened(raw, to_the_end=unfinished) as stream:
        blocks = partial(_whole, path, stream.blocks(_BLOCK_VALUES // stream.channels), None)
        yield Source(stream.rate, stream.channels, stream.stated_seconds, blocks)


def _sound_file(raw: IO[bytes]) -> soundfile.SoundFile | None:
    try:
        # libsndfile closes the descriptor that it is given, even on failure, so it gets one of its own.
        return soundfile.SoundFile(os.dup(raw.fileno()))
    except soundfile.LibsndfileError:
        return None


def _between(file: soundfile.SoundFile, first: int, last: int) -> Iterator[Array]:
    position = min(first, file.frames)
    if position:
        file.seek(position)
    while position < last:
        block = file.read(min(last - position, _BLOCK_VALUES // file.channels), "float32", always_2d=True)
        if len(block) == 0:
            return
        position += len(block)
        yield block


def _whole(path: Path, blocks: Iterator[Array], file: soundfile.SoundFile | None) -> Iterator[Array]:
    decoded = 0
    for block in blocks:
        decoded += len(block)
        yield block
    if truncation.is_cut_short(path, decoded, file):
        raise SeqkernError("cut short.")
