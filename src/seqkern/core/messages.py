"""What the library has to say while it works. The command prints all of it; Python shows the notes."""

import logging
from collections.abc import Collection, Iterable
from contextvars import ContextVar

log = logging.getLogger("seqkern")
# What the user typed, while the command runs, for reports and models to record.
command_line: ContextVar[str] = ContextVar("command_line", default="")


def say_notes(notes: Iterable[str], level: int = logging.WARNING) -> None:
    for note in notes:
        log.log(level, "Note: %s", note)


def some(items: Collection[str], most: int = 10, separator: str = ", ") -> str:
    """The first few of `items` for a message, and how many more there are."""
    shown: Iterable[str] = list(items)[:most]
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*shown, *rest])


def some_sorted(names: Iterable[str]) -> str:
    """The first few distinct `names`, in order, for a message."""
    return some(sorted(set(names)), 8)


def printable(text: str) -> str:
    """A file's name or a label could otherwise send control codes to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
