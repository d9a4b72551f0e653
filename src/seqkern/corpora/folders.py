"""Where the user's corpora are kept. Free of NumPy, so that the Snakefile can import it."""

import os
from pathlib import Path


def data_folder() -> Path | None:
    """The user's own copies of corpora. Never written to."""
    folder = os.environ.get("SEQKERN_DATA")
    return Path(folder).expanduser().resolve() if folder else None
