"""What the Snakefile does around its jobs: it checks the config and writes the specs, and prints the outcome."""

import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from seqkern.core.errors import SeqkernError
from seqkern.core.schema import validate
from seqkern.io.files import lock_folder, write_if_changed
from seqkern.papers import experiments
from seqkern.papers.captions import ILLUSTRATIONS
from seqkern.papers.config import Config
from seqkern.papers.experiments import as_published
from seqkern.papers.plan import Plan
from seqkern.workflow.jobs import holds_spec, scratch_folder, write_specs
from seqkern.workflow.launcher import show_run

# Snakemake's options that, like a dry run, start no job.
_ONLY_LOOKING = {
    "--dag",
    "--rulegraph",
    "--filegraph",
    "--d3dag",
    "--lint",
    "--summary",
    "-S",
    "--detailed-summary",
    "-D",
    "--list",
    "--list-rules",
    "-l",
    "--list-target-rules",
    "--lt",
    "--report",
}
# Held until the process ends, however it ends.
_locks: list[BaseFileLock] = []


def prepare_run(values: Mapping[str, Any], arguments: Collection[str], *, in_charge: bool, dry: bool) -> Plan:
    """The plan for a config. Only the process `in_charge` of a real run writes; a cluster's workers just read."""
    dry = dry or any(argument.partition("=")[0] in _ONLY_LOOKING for argument in arguments)
    try:
        config = validate(Config, values, "The config")
        if in_charge:
            _check_folder(config)
        if in_charge and not dry:
            _locks.append(lock_folder(Path("results")))
        plan = _plan(config, arguments, in_charge, keep=in_charge and not dry)
        if in_charge:
            write_specs(plan.jobs, dry=dry)
            plan.caption_folder = str(scratch_folder()) if dry else plan.caption_folder
            for name, caption in (plan.captions | ILLUSTRATIONS).items():
                write_if_changed(Path(plan.caption_file(name)), caption)
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
    return plan


def _plan(config: Config, arguments: Collection[str], in_charge: bool, keep: bool) -> Plan:
    studies = experiments.paper_studies(config)

    def with_leaderboard() -> Plan:
        return Plan(config, studies | {"leaderboard": experiments.leaderboard(config)}, keep=keep)

    if any(Path(argument).stem in ("leaderboard", "write_leaderboard") for argument in arguments):
        return with_leaderboard()
    # A finished leaderboard stays in the report while it is current, but is never started unasked.
    if Path("results", config.run_name, "specs/evaluate.leaderboard.json").exists():
        with suppress(SeqkernError):
            plan = with_leaderboard()
            finished = all(Path(folder).exists() for folder in plan.stages_behind("leaderboard"))
            if holds_spec(plan.jobs.by_rule["evaluate"]["leaderboard"]) and (finished or not in_charge):
                return plan
    return Plan(config, studies, keep=keep)


def _check_folder(config: Config) -> None:
    folder = Path("results", config.run_name)
    if folder.name in ("cache", "reference"):
        raise SeqkernError(f"run: {folder} is taken. Choose another name.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / "specs").is_dir():
        raise SeqkernError(
            f"{folder} holds files that seqkern didn't make. Choose another name: --config run=NAME"
        )


class RunHooks:
    """Shows the run of Snakemake's `workflow`, whose hooks call `succeed` or `fail`."""

    def __init__(self, plan: Plan, workflow: Any) -> None:
        self._plan, self._workflow = plan, workflow
        self._display = show_run(workflow, self.succeed)

    def succeed(self) -> None:
        self._display.close()
        if self._workflow.output_settings.quiet:
            return
        # Any other table or report in the folder may be an earlier config's.
        asked = {Path(file) for job in self._workflow.dag.jobs for file in job.output if Path(file).exists()}
        headline, report = (Path(self._plan.folder, name) for name in ("tables/headline.csv", "report.html"))
        if headline in asked:
            print_headline(headline, "emotions" in as_published(self._plan.config))
        print(
            f"The report is {report}" if report in asked else "The results are in results/", file=sys.stderr
        )

    def fail(self, logs: list[str]) -> None:
        self._display.close()
        for log in logs:
            print(f"Snakemake's log is {log}", file=sys.stderr)


def print_headline(file: Path, on_the_papers_corpus: bool) -> None:
    """As much of the table as fits a terminal."""
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from seqkern.metrics.wording import METRIC_COLUMNS, number, with_interval

    numbers, columns = pd.read_csv(file), {}
    notes = []
    if on_the_papers_corpus and "against_the_rest" in numbers:
        columns["Paper"] = [number(value) for value in numbers["published"]]
        columns["Ours"] = [number(value, ".1f") for value in numbers["against_the_rest"]]
        notes.append("Paper and Ours score each emotion against the rest.")
    for prefix in ("", "beside_"):
        if f"{prefix}protocol" in numbers:
            scores = numbers[[prefix + name for name in METRIC_COLUMNS["uar"]]].to_numpy()
            columns[f"UAR, {numbers[f'{prefix}protocol'].iloc[0]}"] = [
                with_interval(*line) for line in scores
            ]
    corpus = str(numbers["corpus"].iloc[0])
    if "synthetic" in corpus.lower():
        notes.append("The speech is synthetic, so these scores say nothing about real speech.")
    table = Table(
        "Classifier",
        *(
            Column(name, justify="right", width=max(map(len, [*cells, "Paper"])))
            for name, cells in columns.items()
        ),
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        show_edge=False,
    )
    for row in zip(numbers["setting"], *columns.values(), strict=True):
        table.add_row(*row)
    Console(markup=False, highlight=False).print(
        f"\nThe headline table, on {corpus}: per cent, with 95% intervals", table, *notes, "", sep="\n"
    )
