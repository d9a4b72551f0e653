"""Files of ready-made frames: .npy, .csv and HTK hold one sequence each, .ts holds many."""

import io
import re
import struct
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.io import ts_files
from seqkern.io.text import read_bytes, read_lines

_HTK_HEADER_BYTES = 12
_HTK_BASE_KIND, _HTK_COMPRESSED, _HTK_CHECKSUM = 0o77, 0o2000, 0o10000
_HTK_INTEGER_KINDS = (5, 10)  # reflection coefficients and codebook indices


def is_frames(path: str | Path) -> bool:
    return ts_files.is_ts(path) or Path(path).suffix.lower() in _READERS


def open_frames(path: Path) -> Callable[[float], Array]:
    """A function from a row's `item` to its `(n_frames, n_features)` array. Only .ts files have items."""
    if not ts_files.is_ts(path):
        frames = _READERS[path.suffix.lower()](path)
        return lambda item: frames
    cases = ts_files.read_cases(path)

    def frames_of(item: float) -> Array:
        if not (0 <= item < len(cases) and item == int(item)):
            raise SeqkernError(f"needs an item from 0 to {len(cases) - 1}, to say which sequence is meant.")
        return ts_files.frames_of(cases[int(item)])

    return frames_of


def is_numeric(line: str) -> bool:
    """Whether a line of a .csv file holds numbers and nothing else."""
    try:
        return bool([float(cell) for cell in re.split(r'[,;\s"]+', line) if cell])
    except ValueError:
        return False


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


def _read_csv(path: Path) -> Array:
    lines = [line for _, line in read_lines(path)]
    if lines and not is_numeric(lines[0]):
        del lines[0]
    if not lines:
        return np.empty((0, 0))
    delimiter = next((mark for mark in ";\t," if mark in lines[0]), None)
    if delimiter != ",":
        lines = [line.replace(",", ".") for line in lines]
    try:
        return np.loadtxt(lines, delimiter=delimiter, quotechar='"', comments=None, ndmin=2)
    except ValueError as error:
        raise SeqkernError(f"{path}: not a table of numbers: {str(error).split(';')[0]}") from error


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


_READERS = {".npy": _read_npy, ".csv": _read_csv, ".htk": _read_htk, ".mfc": _read_htk, ".mfcc": _read_htk}
