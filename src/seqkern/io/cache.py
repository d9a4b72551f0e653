"""Entries of the cache folder, each there whole or not at all."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from seqkern.core.errors import SeqkernError


def cached_folder(folder: Path, fill: Callable[[Path], object]) -> Path:
    """`folder`, which `fill` makes on first use. Of several processes, one fills it while the rest wait."""
    if folder.is_dir():
        return folder
    draft = folder.with_name(f".{folder.name}.draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
                try:
                    draft.mkdir()
                    fill(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise unwritable(folder, error) from error
    return folder


def unwritable(path: Path, error: OSError) -> SeqkernError:
    return SeqkernError(f"Can't write {path}: {error.strerror}. Set SEQKERN_CACHE to use another folder.")


def content_key(*files: str | Path) -> str:
    """A short hash of the files' bytes, to name what is made from them."""
    key = hashlib.sha256()
    for file in files:
        with Path(file).open("rb") as stream:
            key.update(hashlib.file_digest(stream, "sha256").digest())
    return key.hexdigest()[:16]
