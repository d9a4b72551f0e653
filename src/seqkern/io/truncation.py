"""Telling that an audio file holds less, or more, than its header says. Decoders raise nothing for either."""

import mmap
import re
from pathlib import Path

import soundfile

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
