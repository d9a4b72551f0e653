"""Starting Snakemake on the workflow that the package carries."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from seqkern.errors import SeqkernError

_PACKAGE = Path(__file__).parents[1]
# A wheel has the workflow inside the package; a checkout has it at its top.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
_SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
_LOG_LINES_SHOWN = 25


def become_snakemake(arguments: list[str]) -> NoReturn:
    os.execv(sys.executable, [*_SNAKEMAKE, *arguments])


def profile_folder(profile: str) -> str:
    bundled = WORKFLOW / "profiles" / profile
    return str(Path(profile).absolute() if Path(profile).is_dir() else bundled)


def run_snakemake(arguments: list[str], folder: Path) -> None:
    """Run in `folder`, showing progress alone. A job's error becomes ours."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    # Jobs run in `folder`, but a user's own modules are where the command was typed.
    path = os.pathsep.join([str(Path.cwd()), *filter(None, [os.environ.get("PYTHONPATH")])])
    console = Console(stderr=True)
    lines = []
    with (
        subprocess.Popen(
            [*_SNAKEMAKE, *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process,
        Progress(
            "Jobs",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        ) as progress,
    ):
        task = progress.add_task("", total=None)
        for line in process.stdout or []:
            lines.append(line.rstrip())
            if counts := re.match(r"(\d+) of (\d+) steps", line):
                progress.update(task, completed=int(counts[1]), total=int(counts[2]))
                if not console.is_terminal:
                    console.print(f"{counts[1]} of {counts[2]} jobs done")
    if process.returncode:
        raise SeqkernError(_cause(lines) + f"\nThe logs are in {folder / 'results'}.")


def _cause(lines: list[str]) -> str:
    own = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return "\n".join(
        dict.fromkeys(own) or ["A job failed. Snakemake's last words:", *lines[-_LOG_LINES_SHOWN:]]
    )
