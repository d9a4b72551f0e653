"""What a run prints last: the headline table, and where its files are."""

import sys
from pathlib import Path
from typing import Any

from seqkern.papers.experiments import as_published
from seqkern.papers.plan import Plan
from seqkern.workflow.display import show_run


class Ending:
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
    if on_the_papers_corpus and "against_the_rest" in numbers:
        columns["Paper"] = [number(value) for value in numbers["published"]]
        columns["Ours"] = [number(value, ".1f") for value in numbers["against_the_rest"]]
    notes = ["Paper and Ours score each emotion against the rest."] * bool(columns)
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
