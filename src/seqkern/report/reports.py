"""A comparison's report, and its tables and figures as files."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import pandas as pd
import yaml
from matplotlib.figure import Figure

from seqkern.corpus.corpus import Corpus, plural
from seqkern.io.files import write_text
from seqkern.metrics.classes import confusions
from seqkern.metrics.comparisons import by_target
from seqkern.report import charts, tables
from seqkern.report.event_charts import worst_recordings
from seqkern.report.pages import as_svg, inline_svg, render
from seqkern.report.sheets import Sheet, save_sheets
from seqkern.report.style import save_pdf, style
from seqkern.report.verdict import more_data, opening

if TYPE_CHECKING:
    from seqkern.report.comparison import Comparison
    from seqkern.report.results import Evaluation, EventEvaluation


class Picture(NamedTuple):
    name: str
    caption: str
    figure: Figure
    svg: str


class Page:
    """A `template`, with its tables and its figures by kind. Some kinds of table have `numbers` for a CSV file."""

    def __init__(
        self,
        result: "Comparison",
        template: str,
        sheets: dict[str, list[Sheet]],
        numbers: dict[str, pd.DataFrame],
        figures: Iterable[tuple[str, str, Figure]],
        **texts: Any,
    ) -> None:
        self._result, self._template, self._texts = result, template, texts
        self._sheets = sheets | {"confounds": tables.confounds(result)}
        self._numbers = numbers | {"confounds": result.confounds}
        self._pictures: dict[str, list[Picture]] = {}
        with style():
            for kind, caption, figure in figures:
                same = self._pictures.setdefault(kind, [])
                name = f"{kind}-{len(same) + 1}" if same or kind == "recording" else kind
                same.append(Picture(name, caption, figure, as_svg(figure)))

    def html(self) -> str:
        methods = self._result.record.get("methods", {})
        return render(
            self._template,
            title=self._result.summary["corpus"].iloc[0],
            result=self._result,
            opening=opening(self._result),
            tables=self._sheets,
            pictures={
                kind: [(inline_svg(each.svg), each.caption) for each in same]
                for kind, same in self._pictures.items()
            },
            settings=yaml.safe_dump(methods, sort_keys=False, allow_unicode=True, default_flow_style=None),
            **self._texts,
        )

    def write(self, folder: Path) -> None:
        for name, sheets in self._sheets.items():
            if sheets:
                save_sheets(sheets, self._numbers.get(name), folder / "tables" / f"{name}.csv")
        with style():
            for picture in (each for same in self._pictures.values() for each in same):
                write_text(folder / "figures" / f"{picture.name}.svg", picture.svg)
                save_pdf(picture.figure, folder / "figures" / picture.name)
        write_text(folder / "report.html", self.html())


def clip_page(result: "Evaluation", destination: Path | None) -> Page:
    sheets = {
        "ranking": tables.rankings(result),
        "two_classes": tables.two_classes(result),
        "breakdown": tables.breakdowns(result),
        "importance": tables.importance(result),
        "classes": tables.classes(result),
        "suspects": tables.suspects(result, partial(_link, result.corpus, destination)),
    }
    numbers = {"two_classes": result.two_classes, "classes": result.by_class}
    return Page(result, "clips.html", sheets, numbers, _figures(result), more_data=more_data(result))


def event_page(result: "EventEvaluation") -> Page:
    sheets = {
        "scores": tables.event_scores(result),
        "breakdown": tables.event_breakdowns(result),
        "classes": tables.event_classes(result),
    }
    return Page(result, "events.html", sheets, {}, worst_recordings(result))


def _figures(result: "Evaluation") -> Iterator[tuple[str, str, Figure]]:
    best = result.best
    title = f"{result.summary['corpus'].iloc[0]}, {result.protocol}"
    unit = plural(result.corpus.unit) if result.corpus.table["speaker"].nunique() > 2 else "sequences"

    def headed(*subject: str) -> str:
        return "\n".join(filter(None, [", ".join(subject), title]))

    for target, part in by_target(result.summary):
        yield (
            "ranking",
            "The methods, best first.",
            charts.draw_ranking(part, result.metric, headed(*target.values())),
        )
    for target, part in by_target(result.learning_curves) if len(result.learning_curves) else []:
        caption = "Held-out scores from part of each fold's training side, with no threshold and no doubt."
        yield (
            "learning_curve",
            caption,
            charts.draw_learning_curves(part, result.metric, unit, headed(*target.values())),
        )
    if result.answers[best].probabilities.empty:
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
        positive = result.two_classes["positive"].iloc[0]
        caption = f"Detecting {positive} at every threshold. The dashed lines are chance."
        yield "roc", caption, charts.draw_two_class_curves(learners, positive, title)
    caption = "Probabilities can be taken at face value where a line follows the diagonal."
    yield "calibration", caption, charts.draw_calibration(learners, result.metric == "uar", title)
    for method, answers in learners.items():
        yield (
            "confusions",
            f"The confusions of {method}.",
            charts.draw_confusions({headed(method): confusions(answers.table)}),
        )


def _link(corpus: Corpus, destination: Path | None, place: dict[str, Any]) -> str:
    """The address of a recording, or of a segment of one. It is empty for frames, and for audio in memory."""
    if not place["path"] or not corpus.sample_rate:
        return ""
    address = Path(place["path"]).as_uri()
    if destination and Path(place["path"]).anchor == destination.resolve().anchor:
        address = quote(os.fsencode(Path(os.path.relpath(place["path"], destination.resolve())).as_posix()))
    times = ",".join(
        f"{time:.3f}" for time in pd.Series([place["start"], place["end"]]).fillna({0: 0}).dropna()
    )
    return address if times == "0.000" else f"{address}#t={times}"
