"""Methods on the same folds, ranked: what the results of all tasks have in common."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.folds import Fold
from seqkern.core.messages import for_caller, say_notes
from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.corpus.groups import pool_names
from seqkern.engine.outcomes import total_seconds
from seqkern.io.folders import publishing
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.comparisons import break_down, by_target, rank
from seqkern.report.pages import in_a_frame
from seqkern.report.sheets import Sheet
from seqkern.tasks.task import Answers, Run, Task


@dataclass(repr=False)
class Comparison(ABC):
    """`Evaluation` describes the fields. For a trained model's score, there are no `folds` and no `runs`."""

    task: Task
    corpus: Corpus
    answers: dict[str, Answers]
    protocol: str
    by: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)
    runs: dict[str, Run] = field(default_factory=dict)
    confounds: pd.DataFrame = field(default_factory=pd.DataFrame)
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        said = dict.fromkeys(
            f"{name}: {note}"
            for name, run in self.runs.items()
            for note in [*(note for fold in run.outcomes for note in fold.notes), *self.answers[name].notes]
        )
        say_notes(said, logging.INFO)
        self.notes = list(map(for_caller, [*self.notes, *said]))
        self._lines = stacked({method: each.table for method, each in self.answers.items()})
        ranked = pd.concat([self._ranked(*part) for part in by_target(self._lines)], ignore_index=True)
        title = corpus_title(self.corpus.title, self.corpus.synthetic)
        self.summary = self._arranged(ranked.assign(corpus=title, protocol=self.protocol))

    def __repr__(self) -> str:
        return "\n".join([self.text(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())

    @property
    def metric(self) -> str:
        """What the methods are ranked by: "uar", "accuracy", "ccc" or "f1"."""
        return self.task.metric

    @property
    def best(self) -> str:
        """The name of the first method in `summary` that is not `chance`, if there is one."""
        return next((name for name in self.summary["method"] if name != "chance"), "chance")

    @cached_property
    def grouped(self) -> Corpus:
        """The corpus with what the folds and the intervals kept whole as its speakers."""
        return self.task.grouped(self.corpus)

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """Each method's scores for each value of the `by` columns."""
        return break_down(self._lines, self._named_rows, self.by, self.task.scores)

    def text(self) -> str:
        """Give the scores and any breakdowns, as the command prints them.

        Returns
        -------
        str
        """
        return "\n\n".join(sheet.text() for sheet in self._printed())

    def html(self) -> str:
        """Give the report.

        Returns
        -------
        str
            One HTML page that needs no other file. It may link to recordings, and holds none.
        """
        return self._page(None).html()

    def save(self, folder: str | Path) -> None:
        """Write the tables and the report, over no file that seqkern didn't make.

        Parameters
        ----------
        folder : str or path
            Where summary.csv, predictions.csv, report.html, and the report's tables and figures go.
        """
        with publishing(Path(folder)) as drafts:
            self._write(drafts, Path(folder))

    @property
    @abstractmethod
    def predictions(self) -> pd.DataFrame:
        """What predictions.csv holds."""

    @abstractmethod
    def _arranged(self, summary: pd.DataFrame) -> pd.DataFrame:
        """The summary with its columns in their places, and with those that only this task has."""

    @abstractmethod
    def _printed(self) -> list[Sheet]: ...

    @abstractmethod
    def _page(self, destination: Path | None) -> Any:
        """The `Page`, whose links start from `destination` if that is known."""

    @property
    def _named_rows(self) -> pd.DataFrame:
        """The corpus's table, under the names that the answers have."""
        return self.corpus.table.assign(name=pool_names(self.corpus, self.task.options.per))

    def _write(self, folder: Path, destination: Path) -> None:
        """Write into `folder` the files that are to lie in `destination`."""
        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.predictions, folder / "predictions.csv")
        if self.by:
            write_csv(self.breakdown, folder / "breakdown.csv")
        self._page(destination).write(folder)

    def _ranked(self, target: dict[str, str], lines: pd.DataFrame) -> pd.DataFrame:
        scores = [
            {"method": name} | target | self.task.scores(own)
            for name, own in lines.groupby("method", sort=False)
        ]
        ranked = rank(pd.DataFrame(scores), lines, self.metric, self.task.p_value)
        return ranked.assign(
            seconds=ranked["method"].map(
                {name: total_seconds(run.outcomes) for name, run in self.runs.items()}
            )
        )


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each method's table, under a first column with its name."""
    filled = {method: table for method, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame({"method": []})
    return pd.concat(filled, names=["method"]).reset_index("method").reset_index(drop=True)
