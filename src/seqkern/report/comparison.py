"""The result of comparing methods on a user's data."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from seqkern.core.folds import Fold
from seqkern.core.messages import say_notes
from seqkern.data.combining import with_folds
from seqkern.data.corpus import Corpus
from seqkern.evaluation.intervals import SIGNIFICANCE
from seqkern.evaluation.ranking import break_down, confusions, rank
from seqkern.evaluation.results import METRIC_COLUMNS, METRIC_TITLES, pooled_results
from seqkern.evaluation.score_table import ScoreTable
from seqkern.io.files import write_text
from seqkern.io.output_folders import publishing
from seqkern.io.tables import write_csv
from seqkern.report.sheet import Sheet, number, p_value, with_interval

_WORST_ERRORS = 20


@dataclass(repr=False)
class Evaluation:
    """Methods on the same folds: what `evaluate` gives. Printing it shows the ranking.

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
    metric : {"uar", "accuracy"}
        What the methods are ranked by.
    by : list of str
        The columns that `breakdown` goes by.
    notes : list of str
        What the figures can't show, and what was left out.

    Attributes
    ----------
    summary : DataFrame
        One row a method, best first, with scores in per cent, their 95% intervals, the `difference` from the best
        with its `p`, and `seconds`.
    predictions : DataFrame
        One row for each method and tested sequence. `margin` is how far the predicted class's score lay above the
        true one's, and so 0 where they agree.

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

    def __post_init__(self) -> None:
        summary, self.predictions = pooled_results(self.corpus, self.scores, self.protocol)
        said = {
            f"{name}: {note}": 0
            for name, table in self.scores.items()
            for fold in table.facts
            for note in fold["notes"]
        }
        say_notes(said, logging.INFO)
        self.notes = [*self.notes, *said]
        ranked = rank(summary, self.predictions, self.metric)
        first = ["method", "accuracy", "uar", *METRIC_COLUMNS["accuracy"][1:], *METRIC_COLUMNS["uar"][1:]]
        self.summary = ranked[[*first, "difference", "p", "seconds", "n", "corpus", "protocol"]]

    def __repr__(self) -> str:
        return "\n".join([self.text(), *(f"Note: {note}" for note in self.notes)])

    def text(self) -> str:
        """Give the ranking and any breakdowns, as the command prints them.

        Returns
        -------
        str
        """
        return "\n\n".join(sheet.text() for sheet in [self._ranking_sheet(), *self._breakdown_sheets()])

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """Scores for each value of the `by` columns."""
        return break_down(self.predictions, self.corpus.table, self.by)

    def save(self, folder: str | Path) -> None:
        """Write the tables and the report, over no file that seqkern didn't make.

        Parameters
        ----------
        folder : str or path
            Where summary.csv, predictions.csv and report.html go.
        """
        with publishing(Path(folder)) as drafts:
            self._write(drafts, Path(folder))

    def _write(self, folder: Path, destination: Path) -> None:
        """Write into `folder` the files that are to lie in `destination`."""
        places = self.corpus.table.set_index("name")[["path", "start", "end"]].dropna(axis=1, how="all")
        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.predictions.join(places, on="name"), folder / "predictions.csv")
        if self.by:
            write_csv(self.breakdown, folder / "breakdown.csv")
        if all(self.corpus.table["path"]):
            write_csv(with_folds(self.corpus, self.folds).manifest(destination), folder / "folds.csv")
        write_text(folder / "report.html", self.html())

    def html(self) -> str:
        """Give the report.

        Returns
        -------
        str
            One HTML page that needs no other file.
        """
        from seqkern.report.style import style

        with style():
            return self._page()

    def _page(self) -> str:
        from seqkern.report.charts import draw_confusions, draw_ranking
        from seqkern.report.pages import inline_figure, render

        methods = dict(iter(self.predictions.groupby("method")))
        matrices = {
            method: confusions(methods[method]) for method in self.summary["method"] if method != "chance"
        }
        return render(
            "comparison.html",
            title=self.summary["corpus"].iloc[0],
            corpus=self.corpus,
            notes=self.notes,
            ranking=self._ranking_sheet(),
            ranking_picture=inline_figure(draw_ranking(self.summary, self.metric)),
            breakdowns=self._breakdown_sheets(),
            errors=self._worst_errors(),
            confusions=[
                (inline_figure(draw_confusions({method: matrix})), f"The confusions of {method}.")
                for method, matrix in matrices.items()
            ],
        )

    def _breakdown_sheets(self) -> list[Sheet]:
        sheets = []
        for column in self.by:
            scores = self.breakdown[self.breakdown["by"] == column]
            wide = scores.pivot(index=["value", "n"], columns="method", values=self.metric)[
                self.summary["method"]
            ]
            rows = [
                [value, str(n), *(number(score, ".1f") for score in line)]
                for (value, n), line in wide.iterrows()
            ]
            sheets.append(
                Sheet(f"{METRIC_TITLES[self.metric]} (%) by {column}", [column, "Sequences", *wide], rows)
            )
        return sheets

    def _ranking_sheet(self) -> Sheet:
        rows = [
            [
                line["method"],
                *(
                    with_interval(*(line[column] for column in columns))
                    for columns in METRIC_COLUMNS.values()
                ),
                number(line["difference"], ".1f"),
                p_value(line["p"]),
                number(line["seconds"], ".1f"),
            ]
            for line in self.summary.to_dict("records")
        ]
        first = self.summary.iloc[0]
        n_speakers = self.predictions["speaker"].nunique()
        unit = "speaker" if n_speakers > 1 else "sequence"
        note = (
            f"Per cent, with 95% intervals over {unit}s. UAR is the mean of the classes' recalls. p is for "
            f"the difference in {METRIC_TITLES[self.metric]} from the first method, swapping results by {unit}, with "
            "Holm's correction. Seconds cover all folds. The best of several scores is a little optimistic."
        )
        least_p = 2.0 ** (1 - n_speakers) * (len(self.summary) - 1)
        if n_speakers > 1 and least_p >= SIGNIFICANCE:
            note += (
                f" With {n_speakers} speakers and this many methods, no p can be below {min(least_p, 1):.2g}."
            )
        header = ["Method", "Accuracy", "UAR", "From first", "p", "Seconds"]
        return Sheet(f"{first['corpus']}, {first['protocol']}", header, rows, notes=[note])

    def _worst_errors(self) -> Sheet:
        best = self.summary["method"].iloc[0]
        wrong = self.predictions[self.predictions["label"] != self.predictions["predicted"]]
        also_wrong = wrong.groupby("name")["method"].nunique()
        worst = wrong[wrong["method"] == best].sort_values("margin", ascending=False).head(_WORST_ERRORS)
        rows = [
            [
                *(line[column] for column in ("name", "speaker", "label", "predicted")),
                number(line["margin"], ".2f"),
                f"{also_wrong[line['name']]} of {len(self.summary)}",
            ]
            for line in worst.to_dict("records")
        ]
        header = ["Sequence", "Speaker", "Label", "Predicted", "Margin", "Methods wrong"]
        note = "The errors that it was surest of. Where every method is wrong, check the label."
        return Sheet(
            f"The worst errors of {best}", header, rows, n_labels=4, notes=[note if rows else "None."]
        )
