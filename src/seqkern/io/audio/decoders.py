"""An audio file or a pipe as blocks of samples, from the library that reads it whole."""

import mmap
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import soundfile

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.records import Array
from seqkern.io import limits

_BLOCK_VALUES = 2**22
_UNKNOWN_LENGTHS = (0, 2**63 - 1)
# In these, a sample doesn't depend on those before it. Elsewhere a seek gives other values than reading on.
_PLAIN_SAMPLES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
# libsndfile can stop before the end of these.
_READ_IN_PART = ("MPEG", "ALAC")

# libsndfile's log notes each size in the header that the file is too short for.
_DATA_SIZE = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.M)
# Programs that write to a pipe put about 2 or 4 GB in the header, in place of a size they don't know.
_UNKNOWN_SIZE = 0x7F000000
# Writers miscount by a pad byte, a sample, or the header's own size.
_MISCOUNTED_BYTES = 64
_SPHERE_COUNT = re.compile(rb"sample_count -i (\d+)")
_OGG_HEADER_BYTES, _LONGEST_OGG_PAGE = 27, 65_307
_FIRST_OGG_PAGE = b"OggS\0\2"
_ID3_HEADER_BYTES = 10
_MPEG_START = re.compile(rb"ID3|\xff[\xe0-\xff]")
# The mark in an MP3's first frame, with flags that announce the counts of its frames and of its bytes.
_MP3_BYTE_COUNT = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_CHUNK_OR_PADDING = re.compile(rb"\0?(ID3|TAG|(?!RIFF)[A-Za-z_][\w ]{3}...\0)|\0+\Z", re.DOTALL)

STANDARD_INPUT = "-"
_BLOCK_SECONDS = 0.08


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
    unfinished = is_unfinished_wav(path)
    if not unfinished and not may_have_parts(path) and (file := _sound_file(raw)) is not None:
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
    from seqkern.io.audio import ffmpeg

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
    if is_cut_short(path, decoded, file):
        raise SeqkernError("cut short.")


def may_have_parts(path: Path) -> bool:
    """Whether it is an MP3, or Ogg files joined end to end. libsndfile would stop after the first part."""
    head = _bytes_at(path, 0, 4)
    if head != b"OggS":
        return bool(_MPEG_START.match(head))
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(_FIRST_OGG_PAGE, 1) > 0


def is_unfinished_wav(path: Path) -> bool:
    """Whether samples go on past the stated end, as when a recorder stopped before it updated the header."""
    head = _bytes_at(path, 0, 8)
    if not head.startswith(b"RIFF"):
        return False
    rest = _bytes_at(path, 8 + int.from_bytes(head[4:], "little"), 1024)
    return len(rest) == 1024 and not _CHUNK_OR_PADDING.match(rest)


def is_cut_short(path: Path, decoded: int, file: soundfile.SoundFile | None) -> bool:
    """Whether a file that gave `decoded` samples holds less than it was meant to. libsndfile read it as `file`."""
    if file is not None:
        sizes = _DATA_SIZE.findall(file.extra_info)
        lacking = (int(actual) + _MISCOUNTED_BYTES < int(stated) < _UNKNOWN_SIZE for stated, actual in sizes)
        if decoded < file.frames or any(lacking):
            return True
    head = _bytes_at(path, 0, 1024)
    if head.startswith(b"NIST"):
        stated = _SPHERE_COUNT.search(head)
        return bool(stated and int(stated[1]) > decoded)
    if head.startswith(b"OggS"):
        return _ends_inside_ogg_page(path)
    return bool(_MPEG_START.match(head)) and _lacks_mp3_bytes(path, head[:_ID3_HEADER_BYTES])


def _lacks_mp3_bytes(path: Path, head: bytes) -> bool:
    first_frame = 0
    if head.startswith(b"ID3"):
        first_frame = _ID3_HEADER_BYTES + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
    stated = _MP3_BYTE_COUNT.search(_bytes_at(path, first_frame, 64))
    # Some encoders count the tags too, so the whole file's size is what must be reached.
    return stated is not None and path.stat().st_size < int.from_bytes(stated[1]) - _MISCOUNTED_BYTES


def _ends_inside_ogg_page(path: Path) -> bool:
    tail = _bytes_at(path, max(path.stat().st_size - _LONGEST_OGG_PAGE, 0), _LONGEST_OGG_PAGE)
    page = tail[max(tail.rfind(b"OggS\0"), 0) :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return len(page) < body + sum(page[_OGG_HEADER_BYTES:body])


def _bytes_at(path: Path, offset: int, count: int) -> bytes:
    with path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(count)


def piped_blocks(raw_rate: float | None) -> Iterator[tuple[Array, float]]:
    """Short blocks from standard input, with their rate. Given a `raw_rate`, it is 16-bit mono with no header."""
    raw: dict[str, Any] = {}
    if raw_rate:
        raw = {"format": "RAW", "subtype": "PCM_16", "channels": 1, "samplerate": round(raw_rate)}
    try:
        with soundfile.SoundFile(os.dup(sys.stdin.fileno()), **raw) as stream:
            while len(block := stream.read(round(_BLOCK_SECONDS * stream.samplerate), "float32")):
                yield block, stream.samplerate
    except soundfile.LibsndfileError as error:
        raise SeqkernError(
            f"Standard input is not a WAV stream ({error.error_string.rstrip('.')}). "
            "For raw 16-bit samples, pass --sample-rate."
        ) from error
