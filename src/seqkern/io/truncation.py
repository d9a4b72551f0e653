"""Telling that an audio file was cut short. libsndfile reads what there is of one and raises nothing."""

import re
from pathlib import Path

import soundfile

# libsndfile's log notes each size in the header that the file is too short for.
_DATA_SIZE = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.M)
# Programs that write to a pipe put about 2 or 4 GB in the header, in place of a size they don't know.
_UNKNOWN_SIZE = 0x7F000000
_SPHERE_COUNT = re.compile(rb"sample_count -i (\d+)")
_OGG_HEADER_BYTES, _LONGEST_OGG_PAGE = 27, 65_307
_ID3_HEADER_BYTES = 10


def is_cut_short(path: Path, file: soundfile.SoundFile, decoded: int) -> bool:
    """Whether `file`, which gave `decoded` samples when read to its end, holds less than it was meant to."""
    if file.format == "MP3":
        return decoded < file.frames and _states_mp3_length(path)
    if decoded < file.frames:
        return True
    if file.format == "NIST":
        stated = _SPHERE_COUNT.search(_bytes_at(path, 0, 1024))
        return bool(stated and int(stated[1]) > decoded * file.channels)
    if file.format == "OGG":
        return _ends_inside_ogg_page(path)
    sizes = _DATA_SIZE.findall(file.extra_info)
    return any(int(actual) + 1 < int(stated) < _UNKNOWN_SIZE for stated, actual in sizes)


def _states_mp3_length(path: Path) -> bool:
    """Without such a mark in its first frame, an MP3's length is only an estimate."""
    head, first_frame = _bytes_at(path, 0, _ID3_HEADER_BYTES), 0
    if head.startswith(b"ID3"):
        first_frame = _ID3_HEADER_BYTES + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
    return re.search(b"Xing|Info", _bytes_at(path, first_frame, 48)) is not None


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
