"""Where files go, and writing them so that a reader sees the whole of one or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's folder for corpora, alignments and encoder frames."""
    return Path(os.environ.get("SEQKERN_CACHE") or user_cache_path("seqkern")).absolute()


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
        draft.write_text(text, encoding="utf-8")
