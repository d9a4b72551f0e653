"""A comparison's report, and its tables and figures as files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import pandas as pd
import yaml
from matplotlib.figure import Figure

from seqkern.io.files import write_text
from seqkern.metrics.ranking import by_target, confusions
from seqkern.report import charts as charts
from seqkern.report import comparison_sheets as sheets
from seqkern.report.charts import draw_confusions
from seqkern.report.pages import as_svg, inline_svg, render
from seqkern.report.sheets import save_sheets
from seqkern.report.style import save_pdf, style
from seqkern.report.verdict import more_data, opening

if TYPE_CHECKING:
    from seqkern.report.comparison import Evaluation


class Picture(NamedTuple):
    name: str
    caption: str
    figure: Figure
    svg: str


class ComparisonPage:
    """Links to recordings start from `destination`, the folder that the page will lie in, if that is known."""

    def __init__(self, result: "Evaluation", destination: Path | None) -> None:
        self.result, self.destination = result, destination
        self.tables = {
            "ranking": sheets.rankings(result),
            "two_classes": sheets.two_classes(result),
            "breakdown": sheets.breakdowns(result),
            "confounds": sheets.confounds(result),
            "importance": sheets.importance(result),
            "classes": sheets.classes(result),
            "suspects": sheets.suspects(result, self._link),
        }
        self.pictures: dict[str, list[Picture]] = {}
        with style():
            for kind, caption, figure in self._figures():
                same = self.pictures.setdefault(kind, [])
                same.append(Picture(kind + f"-{len(same) + 1}" * bool(same), caption, figure, as_svg(figure)))

    def html(self) -> str:
        record = self.result.record
        return render(
            "comparison.html",
            title=self.result.summary["corpus"].iloc[0],
            result=self.result,
            opening=opening(self.result),
            more_data=more_data(self.result),
            tables=self.tables,
            pictures={
                kind: [(inline_svg(each.svg), each.caption) for each in same]
                for kind, same in self.pictures.items()
            },
            record=record,
            settings=yaml.safe_dump(
                record.get("methods", {}), sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
        )

    def write(self, folder: Path) -> None:
        result = self.result
        numbers = {
            "two_classes": result.two_classes,
            "confounds": result.confounds,
            "classes": result.by_class,
        }
        for name, tables in self.tables.items():
            if tables:
                save_sheets(tables, numbers.get(name), folder / "tables" / f"{name}.csv")
        with style():
            for picture in (each for same in self.pictures.values() for each in same):
                write_text(folder / "figures" / f"{picture.name}.svg", picture.svg)
                save_pdf(picture.figure, folder / "figures" / picture.name)
        write_text(folder / "report.html", self.html())

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        result, best = self.result, self.result.best
        title = f"{result.summary['corpus'].iloc[0]}, {result.protocol}"
        unit = "speakers" if result.corpus.table["speaker"].nunique() > 2 else "sequences"

        def headed(*subject: str) -> str:
            return "\n".join(filter(None, [", ".join(subject), title]))

        for target, part in by_target(result.summary):
            yield (
                "ranking",
                "The methods, best first.",
                charts.draw_ranking(part, result.metric, headed(*target.values())),
            )
        for target, part in by_target(result.learning_curves) if len(result.learning_curves) else []:
            caption = "Held-out scores from part of each fold's training side."
            yield (
                "learning_curve",
                caption,
                charts.draw_learning_curves(part, result.metric, unit, headed(*target.values())),
            )
        if result.corpus.targets:
            for _, part in by_target(result.answers[best].table):
                yield (
                    "scatter",
                    f"The held-out predictions of {best}.",
                    charts.draw_scatter(part, headed(best)),
                )
            return
        learners = {name: result.answers[name] for name in result.summary["method"] if name != "chance"}
        if not learners:
            return
        if len(result.two_classes) and result.two_classes["auc"].notna().all():
            caption = f"Detecting {result.positive} at every threshold. The dashed lines are chance."
            yield "roc", caption, charts.draw_two_class_curves(learners, str(result.positive), title)
        caption = "Probabilities can be taken at face value where a line follows the diagonal."
        yield "calibration", caption, charts.draw_calibration(learners, result.metric == "uar", title)
        for method, answers in learners.items():
            yield (
                "confusions",
                f"The confusions of {method}.",
                draw_confusions({headed(method): confusions(answers.table)}),
            )

    def _link(self, place: dict[str, Any]) -> str:
        """The address of a recording, or of a segment of one. It is empty for frames, and for audio in memory."""
        if not place["path"] or not self.result.corpus.sample_rate:
            return ""
        address = Path(place["path"]).as_uri()
        if self.destination and Path(place["path"]).anchor == self.destination.resolve().anchor:
            address = quote(
                os.fsencode(Path(os.path.relpath(place["path"], self.destination.resolve())).as_posix())
            )
        times = ",".join(
            f"{time:.3f}" for time in pd.Series([place["start"], place["end"]]).fillna({0: 0}).dropna()
        )
        return address if times == "0.000" else f"{address}#t={times}"
