"""Writing files so that a reader sees the whole of one or none of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from seqkern.core.errors import SeqkernError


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
