"""One line on a terminal that says what the command is doing. It leaves nothing behind, and files get none of it."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from seqkern.core.messages import log, printable

# What is under way, from the whole job down to its smallest part, and the line that shows it.
_parts: list[str] = []
_lines: list[Any] = []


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
