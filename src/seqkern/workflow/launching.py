"""Starting Snakemake on the workflow that the package carries."""

import argparse
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import log
from seqkern.core.process import snakemake_variables

_PACKAGE = Path(__file__).parents[1]
# A wheel has the workflow inside the package; a checkout has it at its top.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
_LOG_LINES_SHOWN = 25


def snakemake_command(snakefile: str = "Snakefile") -> list[str]:
    return [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / snakefile)]


def become_snakemake(arguments: list[str]) -> None:
    """Run it in this process, so that signals reach it and its exit code is ours. Windows has no true `exec`."""
    _require_snakemake()
    from snakemake.cli import main

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append", default=[])
    asked, others = parser.parse_known_args(arguments)
    profiles = asked.profile or list(filter(None, [os.environ.get("SNAKEMAKE_PROFILE")]))
    own = [profile for profile in profiles if profile != "none"]
    options = profile_options(own) if own else ["--profile=none"] * bool(profiles)
    # The Snakefile reads the targets and options from here too.
    sys.argv = ["snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *options, *others]
    os.environ.update(snakemake_variables())
    main()


def _require_snakemake() -> None:
    if not find_spec("snakemake"):
        raise SeqkernError(
            "This needs Snakemake, which on Python 3.14 is in the `workflow` extra: pip install '.[workflow]'. "
            "Without a C compiler, put CC=true in front of that on Linux or macOS, and use Python 3.13 on Windows."
        )


def profile_options(profiles: list[str]) -> list[str]:
    """Snakemake lets a workflow's default profile outrank the user's, so here it goes first among equals."""
    _require_snakemake()
    files = [WORKFLOW / "profiles/default", *map(_find_profile, profiles)]
    return ["--workflow-profile=none", *(f"--profile={file}" for file in files)]


def _find_profile(name: str) -> Path:
    """The user's own profile of that name, wherever Snakemake looks for one, or else the bundled one."""
    from snakemake.cli import get_profile_dir

    found = get_profile_dir(name) or get_profile_dir(str(WORKFLOW / "profiles" / name))
    if found is None:
        raise SeqkernError(
            f"There is no Snakemake profile {name!r}: not as a folder, and not among your own."
        )
    return found[1].absolute()


def run_snakemake(snakefile: str, arguments: list[str], folder: Path) -> None:
    """Run in `folder`, showing progress alone. A job's error becomes ours."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    lines = []
    with (
        subprocess.Popen(
            [*snakemake_command(snakefile), *arguments],
            cwd=folder,
            env=os.environ | snakemake_variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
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
                    log.info("%s of %s jobs done", counts[1], counts[2])
    if process.returncode:
        raise SeqkernError(_cause(lines) + f"\nThe logs are in {folder / 'results'}.")


def _cause(lines: list[str]) -> str:
    own = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return "\n".join(
        dict.fromkeys(own) or ["A job failed. Snakemake's last words:", *lines[-_LOG_LINES_SHOWN:]]
    )
