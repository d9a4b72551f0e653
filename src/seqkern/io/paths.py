"""The user's folders. Free of NumPy, so that the Snakefile can import it."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def data_folder() -> Path | None:
    """The user's own copies of corpora. Never written to."""
    folder = os.environ.get("SEQKERN_DATA")
    return Path(folder).expanduser().resolve() if folder else None


def cache_folder() -> Path:
    """The user's folder for corpora, alignments and slow front ends' features."""
    return Path(os.environ.get("SEQKERN_CACHE") or user_cache_path("seqkern")).absolute()
