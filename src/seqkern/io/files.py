"""Whole files: read within the limits, and written so that a reader sees all of one or none of it."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from seqkern.core.errors import SeqkernError
from seqkern.io import limits


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, with its suffix, that takes its place once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(text.encode())


def lock_folder(folder: Path) -> BaseFileLock:
    """Keep other runs out of `folder`. The system frees the lock when its owner ends, even by SIGKILL."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SeqkernError(f"Another run is using {folder.absolute()}. Wait for it to end.") from None
    return lock


def write_if_changed(path: Path, text: str) -> None:
    """Leave the file, and so its time, alone if it already holds `text`."""
    if not holds(path, text):
        write_text(path, text)


def holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_bytes() == text.encode()


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > limits.MAX_FILE_BYTES:
        raise SeqkernError(f"{path}: larger than the limit of {limits.MAX_FILE_BYTES / 1e6:g} MB.")


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise SeqkernError(f"{path}: no such file.")
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise SeqkernError(f"{path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    """UTF-8, or whichever Unicode encoding a byte-order mark names."""
    raw = read_bytes(path)
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SeqkernError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from error
    if "\0" in text:
        raise SeqkernError(f"{path}: not a text file.")
    if max(text.count("\n"), text.count("\r")) > limits.MAX_ROWS + 1:
        raise SeqkernError(f"{path}: longer than the limit of {limits.MAX_ROWS:,} rows.")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    return [
        (number, line.strip()) for number, line in enumerate(lines_of(read_text(path)), 1) if line.strip()
    ]


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
