"""The user's folders. Free of NumPy, so that the Snakefile can import it."""

import os
from collections.abc import Collection
from pathlib import Path

from platformdirs import user_cache_path


def data_folder() -> Path | None:
    """The user's own copies of corpora. Never written to."""
    folder = os.environ.get("SEQKERN_DATA")
    return Path(folder).expanduser().resolve() if folder else None


def cache_folder() -> Path:
    """The user's folder for corpora, alignments and slow front ends' features."""
    folder = os.environ.get("SEQKERN_CACHE")
    return (Path(folder).expanduser() if folder else user_cache_path("seqkern")).absolute()


def relative_path(path: str | Path, start: str | Path = os.curdir) -> str:
    """`path` as seen from `start`, or in full if it is on another of Windows's drives."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)  # noqa: PTH100


def common_folder(paths: Collection[str | Path]) -> str:
    """The deepest folder that holds them all. It is empty if they lie on several of Windows's drives."""
    try:
        return os.path.commonpath(list(paths))
    except ValueError:
        return ""
