"""A run on the terminal: one progress bar that names the stage, and why a job failed. The log has the rest."""

import atexit
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from seqkern.core.messages import printable

_LOG_LINES_SHOWN = 15
# What Snakemake adds to a job's own error.
_ECHOES = ("CalledProcessError", "Exiting because a job", "At least one job did not")
_STOPPING = ("Terminating processes on user request", "Will exit after finishing")


class Display(logging.Filter):
    """Takes the messages of a run from Snakemake's handler for the terminal. Until one starts, all pass."""

    def __init__(self, when_up_to_date: Callable[[], None]) -> None:
        super().__init__()
        self._when_up_to_date = when_up_to_date
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not self._console.is_interactive,
        )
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
            self._console.print(printable(text))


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
