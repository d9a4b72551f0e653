"""Files of ready-made frames. An array or a table holds one sequence; a long table or a .ts file holds many."""

import io
import json
import math
import struct
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple, Self

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.io.files import read_bytes
from seqkern.io.series import Series, series_of
from seqkern.io.tables.frames import read_table
from seqkern.io.tables.long_tables import split_table
from seqkern.io.tables.names import ARRAY_SUFFIXES, SERIES_SUFFIXES, TABLE_SUFFIXES, suffix_of
from seqkern.io.ucr import is_series_file, read_cases

_HTK_HEADER_BYTES = 12
_HTK_BASE_KIND, _HTK_COMPRESSED, _HTK_CHECKSUM = 0o77, 0o2000, 0o10000
_HTK_INTEGER_KINDS = (5, 10)  # reflection coefficients and codebook indices


class Reading(NamedTuple):
    """What the user has settled about a file of frames. A corpus keeps it, to read the file again the same way."""

    id_columns: Sequence[str] = ()
    decimal: str | None = None
    transposed: bool = False

    def as_text(self) -> str:
        return json.dumps(self) if any(self) else ""

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(*json.loads(text or "[]"))


def is_frames(path: str | Path) -> bool:
    return suffix_of(path) in ARRAY_SUFFIXES | SERIES_SUFFIXES | TABLE_SUFFIXES


def open_frames(path: Path, reading: Reading) -> Callable[[float], Series]:
    """A function from a row's `item` to its sequence. The item is NaN where the whole file is one."""
    if is_series_file(path):
        cases = read_cases(path)
        return lambda item: Series(cases[_index(item, len(cases))].frames())
    if suffix_of(path) in ARRAY_SUFFIXES:
        frames = (_read_npy if suffix_of(path) == ".npy" else _read_htk)(path)
        return lambda item: Series(np.ascontiguousarray(frames.T) if reading.transposed else frames)
    table = read_table(path, reading.decimal)

    @cache
    def sequences() -> list[Series]:
        long = split_table(table, reading.id_columns)
        return long.sequences if long else [series_of(table)]

    return lambda item: series_of(table) if math.isnan(item) else sequences()[_index(item, len(sequences()))]


def _index(item: float, count: int) -> int:
    if not (0 <= item < count and item == int(item)):
        raise SeqkernError(f"needs an item from 0 to {count - 1}, to say which sequence is meant.")
    return int(item)


def _read_npy(path: Path) -> Array:
    stream = io.BytesIO(read_bytes(path))
    try:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError) as error:
        raise SeqkernError(f"{path}: cut short, or not a NumPy array of numbers.") from error
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise SeqkernError(f"{path}: holds {array.dtype} of shape {array.shape}, not frames of numbers.")
    frames = array[:, None] if array.ndim == 1 else array
    return np.ascontiguousarray(frames, np.float32 if array.dtype.str[1:] == "f4" else np.float64)


def _read_htk(path: Path) -> Array:
    raw = read_bytes(path)
    order, n_frames, frame_bytes, kind = _htk_header(path, raw)
    body = raw[_HTK_HEADER_BYTES : _HTK_HEADER_BYTES + n_frames * frame_bytes]
    if kind & _HTK_COMPRESSED and frame_bytes % 2 == 0 and n_frames >= 4:
        # The first four rows of 16-bit integers are really two rows of floats.
        scale, offset = np.frombuffer(body[: 4 * frame_bytes], f"{order}f4").reshape(2, -1)
        integers = np.frombuffer(body[4 * frame_bytes :], f"{order}i2").reshape(-1, frame_bytes // 2)
        with np.errstate(all="ignore"):
            return ((integers + offset) / scale).astype(np.float32)
    if kind & _HTK_COMPRESSED or frame_bytes % 4 or kind & _HTK_BASE_KIND in _HTK_INTEGER_KINDS:
        raise SeqkernError(f"{path}: an HTK file of samples or symbols, not of frames.")
    return np.frombuffer(body, f"{order}f4").reshape(-1, frame_bytes // 4).astype(np.float32)


def _htk_header(path: Path, raw: bytes) -> tuple[str, int, int, int]:
    """Byte order, frames, bytes a frame and kind. HTK writes either order; the file's size tells which."""
    for order in "><" if len(raw) >= _HTK_HEADER_BYTES else "":
        n_frames, _, frame_bytes, kind = struct.unpack_from(f"{order}IIHH", raw)
        spare = len(raw) - _HTK_HEADER_BYTES - n_frames * frame_bytes
        if frame_bytes and spare in ((0, 2) if kind & _HTK_CHECKSUM else (0,)):
            return order, n_frames, frame_bytes, kind
    raise SeqkernError(f"{path}: cut short, or not an HTK file: its size is not what its header says.")
