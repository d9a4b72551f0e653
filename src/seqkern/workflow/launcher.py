"""Starting Snakemake on the workflow that the package carries, and showing its run on the terminal."""

import argparse
import atexit
import logging
import os
import re
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqkern.core.errors import SeqkernError
from seqkern.core.keys import PACKAGE
from seqkern.core.messages import log, printable
from seqkern.core.process import snakemake_variables
from seqkern.io.files import write_text

if TYPE_CHECKING:
    from rich.progress import Progress

# A wheel has the workflow inside the package; a checkout has it at its top.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
_LOG_LINES_SHOWN = 20

# What Snakemake adds to a job's own error.
_ECHOES = ("CalledProcessError", "Exiting because a job", "At least one job did not")
_STOPPING = ("Terminating processes on user request", "Will exit after finishing")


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
    options = []
    if profiles:
        options = profile_options(own) if own else ["--profile=none"]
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
    lines, bar = [], _progress_bar()
    task = bar.add_task("jobs", total=None)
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
        bar,
    ):
        for line in process.stdout or []:
            lines.append(line.rstrip())
            if counts := re.match(r"(\d+) of (\d+) steps", line):
                bar.update(task, completed=int(counts[1]), total=int(counts[2]))
                if bar.disable:
                    log.info("%s of %s jobs done", counts[1], counts[2])
    if process.returncode:
        raise SeqkernError(_cause(lines) + f"\nThe logs are in {folder / 'results'}.")


def _cause(lines: list[str]) -> str:
    own = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return "\n".join(
        dict.fromkeys(own) or ["A job failed. Snakemake's last words:", *lines[-_LOG_LINES_SHOWN:]]
    )


def trace_rules(spec: dict[str, Any], graph: Path) -> None:
    """The job that asks Snakemake which rule reads from which."""
    # A run that doesn't exist, so that the graph is the same whatever has been computed.
    config = ["--config", "corpora=demo", "run=traced"]
    arguments = ["results/traced/report.html", "--rulegraph", "--profile=none", *config]
    write_text(graph, subprocess.check_output([*snakemake_command(), *arguments], encoding="utf-8"))


def _progress_bar() -> "Progress":
    """It shows only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    return Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        "{task.description}",
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )


class Display(logging.Filter):
    """Takes the messages of a run from Snakemake's handler for the terminal. Until one starts, all pass."""

    def __init__(self, when_up_to_date: Callable[[], None]) -> None:
        super().__init__()
        self._when_up_to_date = when_up_to_date
        self._bar = _progress_bar()
        self._task = self._bar.add_task("planning", total=None)
        self._running: dict[int, str] = {}
        self._said: set[str] = set()
        self._started = self._stopping = False

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def filter(self, record: logging.LogRecord) -> bool:
        fields, text = vars(record), str(record.msg)
        event = str(fields.get("event"))
        if event == "workflow_started":
            self._started = True
            self._bar.start()
            atexit.register(self.close)
        elif not self._started:
            return True
        elif event == "run_info":
            self._bar.update(self._task, total=fields["stats"]["total"])
        elif event == "progress":
            self._bar.update(self._task, completed=fields["done"], total=fields["total"])
        elif event == "job_info" and fields["output"]:
            self._running[fields["jobid"]] = fields["rule_name"].replace("_", " ")
            self._name_stages()
        elif event == "job_finished":
            self._running.pop(fields["job_id"], None)
            self._name_stages()
        elif event == "job_error":
            self._running.pop(fields["jobid"], None)
            if not self._stopping:
                self._say(_failure(fields))
        elif text.startswith(_STOPPING):
            self._stopping = True
            self._say("Stopping once the running jobs have ended. The same command goes on from here.")
        elif text.startswith("Nothing to be done"):
            self.close()
            self._say("Nothing to be done: the results are up to date.")
            self._when_up_to_date()
        elif record.levelno >= logging.WARNING and not any(echo in text for echo in _ECHOES):
            self._say(record.getMessage())
        return False

    def _name_stages(self) -> None:
        stages = dict.fromkeys(self._running.values())
        if stages:
            self._bar.update(self._task, description=", ".join(stages))
        for stage in stages if self._bar.disable else []:
            self._say(f"{stage} ...")

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._bar.console.print(printable(text))


def show_run(workflow: Any, when_up_to_date: Callable[[], None]) -> Display:
    """Show the run, unless the user asks for more of Snakemake's own messages or for fewer, or this is a worker."""
    from snakemake.logging import ColorizingTextHandler, logger

    display, asked = Display(when_up_to_date), workflow.output_settings
    wants_its_own = asked.dryrun or asked.quiet or asked.verbose or asked.printshellcmds or asked.debug_dag
    for handler in logger.handlers:
        if isinstance(handler, ColorizingTextHandler) and workflow.is_main_process and not wants_its_own:
            handler.addFilter(display)
    return display


def _failure(job: dict[str, Any]) -> str:
    """The job's own error, or else its last words. A cluster's message may say that it ran out of time."""
    logs = [Path(name) for name in job["log"] if Path(name).is_file()]
    text = logs[0].read_text("utf-8", "replace").strip() if logs else ""
    cause = f"\n{text}".partition("\nerror: ")[2] or "\n".join(
        filter(None, [job["rule_msg"], *text.splitlines()[-_LOG_LINES_SHOWN:]])
    )
    cause = cause or "It ended without a word, as when memory runs out."
    return "\n".join(
        [f"error: {job['rule_name']} failed. {cause}", *(f"The job's log is {log}" for log in logs)]
    )
