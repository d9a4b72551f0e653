"""The result of comparing methods on a user's data."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.folds import Fold
from seqkern.core.messages import say_notes
from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.corpus.unions import with_folds
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.folders import publishing
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics import explaining
from seqkern.metrics.answers import Answers, Question, beside, held_out_answers, pool_names
from seqkern.metrics.breakdown import break_down, difference_tests
from seqkern.metrics.ranking import by_class, by_target, rank
from seqkern.metrics.results import METRIC_COLUMNS, run_facts, score_row
from seqkern.metrics.two_classes import positive_class, two_class_row
from seqkern.report import comparison_sheets
from seqkern.report.pages import in_a_frame


@dataclass(repr=False)
class Evaluation:
    """Methods on the same folds: what `evaluate` gives. Printing it shows the ranking, and a notebook the report.

    Parameters
    ----------
    corpus : Corpus
        The data.
    scores : dict of ScoreTable
        Each method's held-out score for every class and tested sequence. Everything else is made from these.
    folds : list of (train, test) arrays
        The rows of the corpus on each side of each fold.
    protocol : str
        How the folds were made, in words.
    metric : {"uar", "accuracy", "ccc"}
        What the methods are ranked by.
    by : list of str
        The columns that `breakdown` goes by.
    notes : list of str
        What the figures can't show, and what was left out.
    question : Question
        The `per`, `positive` and `sensitivity` that `evaluate` was given.
    confounds : DataFrame
        One row for each thing that shouldn't matter, with the `uar` that it gives alone, and whether that was
        `found` to be too much.
    record : dict
        What it takes to repeat the run: the seed, each method's steps, and any command.

    Attributes
    ----------
    summary : DataFrame
        One row for each method and target, best first, with the scores, their 95% intervals, the `difference`
        from the best with its `p`, and `seconds`. Scores of classes are in per cent.
    predictions : DataFrame
        One row for each method and tested sequence, or pool. For classes, `margin` is how far the best other
        class's score lay above the true one's, and each class's probability follows. For numbers, there is a row
        for each `target`, with a 90% interval from `low` to `high`.

    Examples
    --------
    >>> result = seqkern.evaluate(X, y, speakers, methods=["vq"], by="speaker")
    >>> result.breakdown["value"].tolist()
    ['ann', 'bo', 'cy', 'di']
    >>> result.scores["vq"].scores.shape
    (24, 2)
    """

    corpus: Corpus
    scores: dict[str, ScoreTable]
    folds: list[Fold]
    protocol: str
    metric: str = "uar"
    by: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    question: Question = field(default_factory=Question)
    confounds: pd.DataFrame = field(default_factory=pd.DataFrame)
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        said = {
            f"{name}: {note}": 0
            for name, table in self.scores.items()
            for fold in table.facts
            for note in fold["notes"]
        }
        say_notes(said, logging.INFO)
        self.notes = [*self.notes, *said]
        weighting: Any = "accuracy" if self.metric == "accuracy" else "uar"
        self.answers: dict[str, Answers] = {
            method: held_out_answers(self.corpus, held_out, self.question, weighting)
            for method, held_out in self.scores.items()
        }
        self.positive = positive_class(self.corpus.labels, self.question.positive)
        self._tested = _stacked({method: each.table for method, each in self.answers.items()})
        shares = pd.concat([each.probabilities for each in self.answers.values()], ignore_index=True)
        self.predictions = beside(self._tested.join(self._places, on="name"), shares.round(6))
        self.summary = pd.concat([self._ranked(*part) for part in by_target(self._tested)], ignore_index=True)
        if self.positive and self.question != Question():
            self.summary = self.summary.merge(self.two_classes)

    def __repr__(self) -> str:
        return "\n".join([self.text(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())

    def text(self) -> str:
        """Give the ranking and any breakdowns, as the command prints them.

        Returns
        -------
        str
        """
        sheets = comparison_sheets.rankings(self) + comparison_sheets.breakdowns(self)
        two_classes = comparison_sheets.two_classes(self) if self.question != Question() else []
        return "\n\n".join(sheet.text() for sheet in [*sheets[:1], *two_classes, *sheets[1:]])

    @property
    def best(self) -> str:
        """The name of the first method in `summary` that is not `chance`, if there is one."""
        return next((name for name in self.summary["method"] if name != "chance"), "chance")

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """Scores for each value of the `by` columns, with the `p` of the values' differing as much by chance."""
        if not self.by:
            return pd.DataFrame()
        asked = (
            self._tested,
            self.corpus.table.assign(name=pool_names(self.corpus, self.question.per)),
            self.by,
        )
        return break_down(*asked).merge(difference_tests(*asked, self.metric))

    @cached_property
    def two_classes(self) -> pd.DataFrame:
        """Each method's AUC, sensitivity and specificity with their intervals. It is empty unless there are two."""
        return pd.DataFrame(
            {"method": method, "positive": self.positive}
            | two_class_row(each.table, each.probabilities[self.positive].to_numpy(), self.positive)
            for method in self.summary["method"]
            if self.positive and self.positive in (each := self.answers[method]).probabilities
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """Each method's counts, precision, recall and F1 for each class."""
        return _stacked(
            {m: by_class(each.table) for m, each in self.answers.items() if not self.corpus.targets}
        )

    @cached_property
    def learning_curves(self) -> pd.DataFrame:
        """Scores from fewer training speakers, for the sums of kernels, and with `explain` for the best method."""
        return self._explained(explaining.learning_curve)

    @cached_property
    def kernel_importance(self) -> pd.DataFrame:
        """For each kernel of a sum, its weight, and the held-out score with it `alone` and `without` it."""
        return self._explained(explaining.kernel_importance)

    @cached_property
    def feature_importance(self) -> pd.DataFrame:
        """With `explain`, the best method's held-out score when a group of features is another sequence's."""
        return self._explained(explaining.feature_importance)

    def save(self, folder: str | Path) -> None:
        """Write the tables and the report, over no file that seqkern didn't make.

        Parameters
        ----------
        folder : str or path
            Where summary.csv, predictions.csv, report.html, and the report's tables and figures go.
        """
        with publishing(Path(folder)) as drafts:
            self._write(drafts, Path(folder))

    def html(self) -> str:
        """Give the report.

        Returns
        -------
        str
            One HTML page that needs no other file. It links to recordings, and holds none.
        """
        from seqkern.report.comparison_page import ComparisonPage

        return ComparisonPage(self, None).html()

    def _write(self, folder: Path, destination: Path) -> None:
        """Write into `folder` the files that are to lie in `destination`."""
        from seqkern.report.comparison_page import ComparisonPage

        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.predictions, folder / "predictions.csv")
        if self.by:
            write_csv(self.breakdown, folder / "breakdown.csv")
        if all(self.corpus.table["path"]):
            write_csv(with_folds(self.corpus, self.folds).manifest(destination), folder / "folds.csv")
        ComparisonPage(self, destination).write(folder)

    @property
    def _places(self) -> pd.DataFrame:
        """Where each sequence lies. A pool has no one place."""
        places = self.corpus.table.set_index("name")[[] if self.question.per else ["path", "start", "end"]]
        return places.dropna(axis=1, how="all")

    def _ranked(self, target: dict[str, str], tested: pd.DataFrame) -> pd.DataFrame:
        lines = [
            {"method": method}
            | target
            | score_row(own)
            | {"seconds": run_facts(self.scores[method])["seconds"]}
            for method, own in tested.groupby("method", sort=False)
        ]
        ranked = rank(pd.DataFrame(lines), tested, self.metric)
        classes = ["method", "accuracy", "uar", *METRIC_COLUMNS["accuracy"][1:], *METRIC_COLUMNS["uar"][1:]]
        last = ["difference", "p", "seconds", "n"]
        ranked = ranked[[*(ranked.columns.drop(last) if target else classes), *last]]
        return ranked.assign(
            corpus=corpus_title(self.corpus.title, self.corpus.synthetic), protocol=self.protocol
        )

    def _explained(self, explain: Any) -> pd.DataFrame:
        return _stacked(
            {
                name: explain(self.corpus, held_out, self.question.per, self.metric)
                for name, held_out in self.scores.items()
            }
        )


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    filled = {method: table for method, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame({"method": []})
    return pd.concat(filled, names=["method"]).reset_index("method").reset_index(drop=True)
