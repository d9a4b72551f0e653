"""The result of comparing methods on a user's data."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from seqkern.corpora.corpus import Corpus
from seqkern.corpora.sheets import write_csv
from seqkern.evaluation.claims import SIGNIFICANCE
from seqkern.evaluation.ranking import break_down, confusions, rank
from seqkern.evaluation.results import METRIC_COLUMNS, METRIC_TITLES
from seqkern.files import write_text
from seqkern.report.ownership import publishing
from seqkern.report.sheet import Sheet, number, p_value, with_interval

_WORST_ERRORS = 20


@dataclass(repr=False)
class Evaluation:
    """Methods on the same folds.

    Attributes:
        summary: One row a method, best first, with scores in per cent, intervals, paired tests and seconds.
        predictions: One row for each method and test sequence.
        notes: What the figures can't show, and what was left out.
    """

    corpus: Corpus
    summary: pd.DataFrame
    predictions: pd.DataFrame
    metric: str = "uar"
    by: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        ranked = rank(self.summary, self.predictions, self.metric)
        first = ["method", "accuracy", "uar", *METRIC_COLUMNS["accuracy"][1:], *METRIC_COLUMNS["uar"][1:]]
        self.summary = ranked[[*first, "difference", "p", "seconds", "n", "corpus", "protocol"]]

    def __repr__(self) -> str:
        return "\n".join([self.ranking_sheet().text(), *(f"Note: {note}" for note in self.notes)])

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """Scores for each value of the `by` columns."""
        return break_down(self.predictions, self.corpus.table, self.by)

    def save(self, folder: str | Path) -> None:
        """Write summary.csv, predictions.csv and report.html, over no file that seqkern didn't make."""
        with publishing(Path(folder)) as drafts:
            self.write(drafts)

    def write(self, folder: Path) -> None:
        places = self.corpus.table.set_index("name")[["path", "start", "end"]].dropna(axis=1, how="all")
        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.predictions.join(places, on="name"), folder / "predictions.csv")
        if self.by:
            write_csv(self.breakdown, folder / "breakdown.csv")
        write_text(folder / "report.html", self.html())

    def html(self) -> str:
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
            ranking=self.ranking_sheet(),
            ranking_picture=inline_figure(draw_ranking(self.summary, self.metric)),
            breakdowns=self.breakdown_sheets(),
            errors=self._worst_errors(),
            confusions=[
                (inline_figure(draw_confusions({method: matrix})), f"The confusions of {method}.")
                for method, matrix in matrices.items()
            ],
        )

    def breakdown_sheets(self) -> list[Sheet]:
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

    def ranking_sheet(self) -> Sheet:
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
            f"Per cent, with 95% intervals from resampling {unit}s. UAR is the mean of the classes' recalls. p is for "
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
