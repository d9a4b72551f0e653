"""Standard output, made the same on every system."""

import io
import sys


def print_utf8_to_pipes() -> None:
    """Windows would write a code page that lacks most scripts, and a second carriage return in some CSV."""
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
