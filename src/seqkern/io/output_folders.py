"""Results go into a user's folder, but never over a file that seqkern didn't make or that was edited since."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.io.files import lock_folder, write_text

WORK_FOLDER = ".seqkern"
RESULTS = ["summary.csv", "predictions.csv", "breakdown.csv", "folds.csv", "report.html"]


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Lock `folder` and yield one for drafts, which replace the earlier results if the block succeeds."""
    if folder.exists() and not folder.is_dir():
        raise SeqkernError(f"{folder} is a file. Results need a folder.")
    work = folder / WORK_FOLDER
    ledger = work / "made.json"
    lock = lock_folder(work)
    try:
        made = json.loads(ledger.read_bytes()) if ledger.exists() else []
        _refuse_foreign(folder, made)
        drafts = work / "drafts"
        shutil.rmtree(drafts, ignore_errors=True)
        yield drafts
        _refuse_foreign(folder, made)
        fresh = [drafts / name for name in RESULTS if (drafts / name).exists()]
        # The ledger goes first, and the old results before any new one: a kill leaves no mixture.
        write_text(ledger, json.dumps(sorted({*made, *map(_digest, fresh)})))
        for name in RESULTS:
            (folder / name).unlink(missing_ok=True)
        for draft in reversed(fresh):
            draft.replace(folder / draft.name)
    finally:
        lock.release()


def _refuse_foreign(folder: Path, made: list[str]) -> None:
    for path in (folder / name for name in RESULTS):
        if path.exists() and (path.is_dir() or _digest(path) not in made):
            raise SeqkernError(
                f"{path} was not made by seqkern, or was edited since. Move it, or choose another folder."
            )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
