"""The commands that the manual shows: finding them in a page, running them, and comparing what they print.

A `console` block holds commands, each after `$ ` and followed by its output. A block whose first line is a comment
with a file's name, such as `# make_data.py`, is a file that the reader saves.
"""

import io
import os
import re
import runpy
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from seqkern.cli.app import main

_ROOT = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.S | re.M)
_FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")
# A command goes on in the next line after a backslash, and its output lasts until the next prompt.
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
_NUMBER = re.compile(r"\b[0-9a-f]{16}\b|[-+−]?\d+(?:,\d{3}(?![\d.])|\.\d+)*(?:e[-+]?\d+)?")


class Step(NamedTuple):
    command: str
    shown: str
    printed: str


def follow(page: str, run: Callable[[str], str]) -> tuple[list[Step], str]:
    """Do as the page says, in the working folder. Gives the steps, and the page with what they printed."""
    steps = []

    def renewed_command(found: re.Match) -> str:
        command, shown = found.groups()
        lines = _without_our_paths(run(command.replace("\\\n", ""))).rstrip().splitlines()
        steps.append(Step(command, shown, "".join(f"{line.rstrip()}\n" for line in lines)))
        return f"$ {command}\n{steps[-1].printed}"

    def renewed_block(found: re.Match) -> str:
        language, text = found.groups()
        if name := _FILE_NAME.match(text):
            Path(name[1]).write_text(text, encoding="utf-8")
        if language == "console":
            text = _COMMAND.sub(renewed_command, text)
        return f"```{language}\n{text}```"

    return steps, _BLOCK.sub(renewed_block, page)


def _without_our_paths(output: str) -> str:
    return output.replace(f"{Path.cwd()}{os.sep}", "").replace(f"{_ROOT}{os.sep}", "/path/to/seqkern/")


def shape(output: str) -> list[str]:
    """The words and signs of an output, without its numbers or its spacing, which differ between machines."""
    return _NUMBER.sub("#", output.replace("< 0.001", "0")).split()


def run_command(command: str) -> str:
    """What a terminal would show of a command's two streams, but for progress bars. A failure is raised."""
    first, _, rest = command.partition(" | ")
    words = shlex.split(first)
    # Starting Python afresh would take longer than most commands, so only those that need a process get one.
    if words[0] not in ("seqkern", "python") or "reproduce" in words or {"<", ">"} & set(words):
        return _in_shell(command)
    screen = io.StringIO()
    results = io.StringIO() if rest else screen
    with _as_a_new_process(words), redirect_stdout(results), redirect_stderr(screen):
        try:
            main() if words[0] == "seqkern" else runpy.run_path(words[1], run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise RuntimeError(f"{command}\n{screen.getvalue()}{ending.code}") from None
    return screen.getvalue() + (_in_shell(rest, results.getvalue()) if rest else "")


def _environment() -> dict[str, str]:
    """This Python's commands come first, and text is laid out for one width."""
    return {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "100"}


@contextmanager
def _as_a_new_process(words: list[str]) -> Iterator[None]:
    with (
        patch.dict(os.environ, _environment()),
        patch("sys.argv", words[words[0] == "python" :]),
        patch("sys.path", list(sys.path)),
        # From these, --help learns that the program is called seqkern and not pytest.
        patch.object(sys.modules["__main__"], "__package__", None),
    ):
        yield


def _in_shell(command: str, given: str = "") -> str:
    finished = subprocess.run(
        command,
        shell=True,
        input=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | _environment(),
        encoding="utf-8",
    )
    if finished.returncode:
        raise RuntimeError(f"{command}\n{finished.stdout[-5000:]}")
    return finished.stdout
