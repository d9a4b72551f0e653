"""The user's folders: for data, for the cache and for results. Free of NumPy, so that the Snakefile can import it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from seqkern.core.errors import SeqkernError
from seqkern.io.files import lock_folder, write_text

WORK_FOLDER = ".seqkern"
RESULTS = ["summary.csv", "predictions.csv", "breakdown.csv", "folds.csv", "report.html"]
# These may hold the user's files too, beside the report's.
FOLDERS = ["tables", "figures"]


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
        _refuse_to_overwrite([folder / name for name in RESULTS], made)
        drafts = work / "drafts"
        shutil.rmtree(drafts, ignore_errors=True)
        yield drafts
        fresh = [path for path in [*(drafts / name for name in RESULTS), *_parts(drafts)] if path.exists()]
        places = [folder / draft.relative_to(drafts) for draft in fresh]
        _refuse_to_overwrite([*(folder / name for name in RESULTS), *places], made)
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


def _refuse_to_overwrite(paths: list[Path], made: list[str]) -> None:
    for path in (each.parent if each.parent.is_file() else each for each in paths):
        if path.exists() and (path.is_dir() or _entry(path, path) not in made):
            raise SeqkernError(
                f"{path} was not made by seqkern, or was edited since. Move it, or choose another folder."
            )


def _entry(path: Path, place: Path) -> str:
    """What the ledger has for a file. A table's or figure's name counts too, so that a user's copy is not ours."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return digest if place.name in RESULTS else digest + place.name
