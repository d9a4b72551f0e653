"""What the library has to say while it works: notes, and on a terminal one line of progress."""

import logging
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any

from seqkern.core.flags import in_python

log = logging.getLogger("seqkern")
# What the user typed, while the command runs, for reports and models to record.
command_line: ContextVar[str] = ContextVar("command_line", default="")

# What is under way, from the whole job down to its smallest part, and the line that shows it.
_parts: list[str] = []
_lines: list[Any] = []

# The commands that are running in this process, as all its threads see them. The workflow's processes are such.
_commands = [word for word in sys.orig_argv[1:4] if PurePath(word).name in ("seqkern.workflow", "snakemake")]


@contextmanager
def naming_flags() -> Iterator[None]:
    """While the command runs, messages keep the flags that they were written with."""
    _commands.append("seqkern")
    try:
        yield
    finally:
        _commands.pop()


def for_caller(text: str) -> str:
    """A message as its reader needs it: with flags for the command, and with their parameters for Python."""
    return text if _commands else in_python(text)


def say_notes(notes: Iterable[str], level: int = logging.WARNING) -> None:
    """Each note stays one line: a terminal wraps it to its own width, and an option in it can be copied whole."""
    for note in notes:
        log.log(level, "Note: %s", printable(for_caller(note)))


def count_of(count: int, singular: str, plural: str | None = None) -> str:
    """`1 file` or `1,200 files`. Give the `plural` where it takes more than an s, as "classes" or "files are" do."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def some(items: Collection[str], most: int = 10, separator: str = ", ") -> str:
    """The first few of `items` for a message, and how many more there are."""
    shown: Iterable[str] = list(items)[:most]
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*shown, *rest])


def some_sorted(names: Iterable[str]) -> str:
    """The first few distinct `names`, in order, for a message."""
    return some(sorted(set(names)), 8)


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """The message for a name that is not among `known`."""
    close = get_close_matches(name, list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(known)}."


def printable(text: str) -> str:
    """A file's name or a label could otherwise send control codes to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@contextmanager
def doing(what: str = "") -> Iterator[Callable[[str], None]]:
    """Show `what` after whatever it is a part of. It gives a function that words it anew."""
    on_main = threading.current_thread() is threading.main_thread()
    if not (on_main and log.isEnabledFor(logging.INFO) and sys.stderr and sys.stderr.isatty()):
        yield lambda _: None
        return
    if not _parts:
        from tqdm import tqdm

        _lines.append(tqdm(bar_format="{elapsed} {desc}", leave=False, dynamic_ncols=True))
        log.addFilter(make_room)
    depth = len(_parts)

    def say(text: str) -> None:
        _parts[depth:] = [text]
        _lines[0].set_description_str(printable(": ".join(filter(None, _parts))).replace("\n", " "))

    try:
        say(what)
        yield say
    finally:
        del _parts[depth:]
        if not _parts:
            log.removeFilter(make_room)
            _lines.pop().close()


def make_room(_: object = None) -> bool:
    """Clear the line, so that a message or a result can be printed. As a log's filter, it lets every record pass."""
    for line in _lines:
        line.clear()
    return True
