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
# These may hold the user's files too, beside the report's.
FOLDERS = ["tables", "figures"]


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
        _refuse_foreign([folder / name for name in RESULTS], made)
        drafts = work / "drafts"
        shutil.rmtree(drafts, ignore_errors=True)
        yield drafts
        fresh = [path for path in [*(drafts / name for name in RESULTS), *_parts(drafts)] if path.exists()]
        places = [folder / draft.relative_to(drafts) for draft in fresh]
        _refuse_foreign([*(folder / name for name in RESULTS), *places], made)
        # The ledger goes first, and the old results before any new one: a kill leaves no mixture.
        write_text(ledger, json.dumps(sorted({*made, *map(_entry, fresh, places)})))
        for old in [
            *(folder / name for name in RESULTS),
            *(p for p in _parts(folder) if _entry(p, p) in made),
        ]:
            old.unlink(missing_ok=True)
        for draft, place in reversed(list(zip(fresh, places, strict=True))):
            place.parent.mkdir(exist_ok=True)
            draft.replace(place)
    finally:
        lock.release()


def _parts(folder: Path) -> list[Path]:
    return [path for name in FOLDERS for path in sorted(folder.glob(f"{name}/*")) if path.is_file()]


def _refuse_foreign(paths: list[Path], made: list[str]) -> None:
    for path in (each.parent if each.parent.is_file() else each for each in paths):
        if path.exists() and (path.is_dir() or _entry(path, path) not in made):
            raise SeqkernError(
                f"{path} was not made by seqkern, or was edited since. Move it, or choose another folder."
            )


def _entry(path: Path, place: Path) -> str:
    """What the ledger has for a file. A table's or figure's name counts too, so that a user's copy is not ours."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() + place.name * (place.name not in RESULTS)
