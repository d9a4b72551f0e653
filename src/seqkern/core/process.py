"""Fitting a process to its surroundings. The package imports this first, so it imports little."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from pathlib import Path


def replace_unwritable_home() -> None:
    """Point the caches of Numba, Matplotlib and seqkern at a temporary folder, unless the user has placed them."""
    if caches := _unwritable_caches():
        with suppress(OSError):  # With no disk to write to, --help should still answer.
            folder = _private_folder()
            os.environ.setdefault("NUMBA_CACHE_DIR", str(folder / "numba"))
            os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))
            os.environ.setdefault("SEQKERN_CACHE", _filled_or_new("seqkern", caches, folder))
            if caches.parts[0] == "~":  # There is no home at all.
                os.environ["HOME"] = str(folder)


def snakemake_variables() -> dict[str, str]:
    """What Snakemake needs besides: a name for the user, and a cache, which only the general variable moves."""
    import getpass

    variables = {}
    try:
        getpass.getuser()
    except (KeyError, OSError):
        variables["USER"] = "unnamed"
    if caches := _unwritable_caches():
        folder = _private_folder()
        variables["XDG_CACHE_HOME"] = str(folder)
        variables["HF_HOME"] = os.environ.get("HF_HOME") or _filled_or_new("huggingface", caches, folder)
    return variables


def _unwritable_caches() -> Path | None:
    caches = Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"))  # noqa: PTH111
    nearest = next((folder for folder in (caches, *caches.parents) if os.access(folder, os.F_OK)), caches)
    is_usable = caches.is_absolute() and os.access(nearest, os.W_OK | os.X_OK)
    return None if is_usable or os.name != "posix" else caches


def _filled_or_new(name: str, caches: Path, stand_in: Path) -> str:
    """A read-only image may come with its corpora or encoders in the usual place."""
    return str((caches if os.access(caches / name, os.R_OK) else stand_in) / name)


def _private_folder() -> Path:
    """The same one each time, unless another user could have filled it: Numba runs what it finds there."""
    import tempfile

    folder = Path(tempfile.gettempdir(), f"seqkern-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    status = folder.lstat()
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
    return folder if is_private else Path(tempfile.mkdtemp(prefix="seqkern-"))


def spare_the_collector() -> None:
    """The libraries' imports leave objects that never die, and walking them takes a third of a short command."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


def print_utf8_to_pipes() -> None:
    """Windows would write a code page that lacks most scripts, and a second carriage return in some CSV."""
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
