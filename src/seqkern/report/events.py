"""The result of finding events in annotated recordings."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.messages import count_of
from seqkern.core.records import Event
from seqkern.corpus.annotations import AnnotatedRecordings
from seqkern.corpus.corpus import corpus_title
from seqkern.io.files import write_text
from seqkern.io.folders import publishing
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.breakdown import in_order
from seqkern.metrics.events import MEASURES, event_counts, event_row, matched
from seqkern.metrics.significance import interval_columns
from seqkern.metrics.wording import number
from seqkern.report.pages import in_a_frame
from seqkern.report.sheets import Sheet, save_sheets


@dataclass(repr=False)
class EventEvaluation:
    """Found events against true ones: what `evaluate` and `score` give with ``events=True``.

    Parameters
    ----------
    data : AnnotatedRecordings
        The recordings, and their true events.
    found : dict
        From each tested recording's row to a DataFrame of its found events.
    protocol : str
        How the recordings were held out, in words.
    tolerance : float
        How many seconds a found event's onset may lie from a true one's of the same label.
    by : list of str
        The columns that `breakdown` goes by.
    notes : list of str
        What the figures can't show.
    record : dict
        The seed, and any command.

    Attributes
    ----------
    summary : DataFrame
        One row, with 95% intervals. `label_error` is the edit distance between the true and the found labels in
        per cent of the true ones. `precision`, `recall` and `f1` count onsets within the `tolerance`.
        `false_alarms` is the number of found events an hour that overlap no true one.
    predictions : DataFrame
        One row a found event, and whether it `matched` a true one.

    Examples
    --------
    Each of two series has eight strokes, 60 frames apart, and an Audacity label file that times them in frames.

    >>> from pathlib import Path
    >>> for name, own in {"train": range(8), "test": range(8, 16)}.items():
    ...     Path(name).mkdir()
    ...     np.save(f"{name}/pen.npy", np.vstack([np.pad(X[i][:20], [(20, 20), (0, 0)]) for i in own]))
    ...     lines = [f"{60 * n + 20}\\t{60 * n + 40}\\t{y[i]}\\n" for n, i in enumerate(own)]
    ...     _ = Path(name, "pen.txt").write_text("".join(lines))
    >>> seqkern.evaluate("train", events=True, test="test").summary[["n_true", "label_error", "f1"]]
       n_true  label_error     f1
    0       8          0.0  100.0
    """

    data: AnnotatedRecordings
    found: dict[int, pd.DataFrame]
    protocol: str
    tolerance: float
    by: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        table, rows = self.data.corpus.table, sorted(self.found)
        self.events = {
            row: list(map(Event._make, self.found[row][list(Event._fields)].to_numpy())) for row in rows
        }
        counts = pd.DataFrame(
            [event_counts(self.data.events[row], self.events[row], self.tolerance) for row in rows], rows
        )
        self.counts = counts.assign(speaker=table["speaker"], seconds=self.data.seconds[rows])
        title = corpus_title(self.data.corpus.title, self.data.corpus.synthetic)
        self.summary = pd.DataFrame(
            [
                event_row(self.counts)
                | {"tolerance": self.tolerance, "corpus": title, "protocol": self.protocol}
            ]
        )
        parts = {
            table["path"][row]: self.found[row].assign(
                matched=matched(self.data.events[row], self.events[row], self.tolerance)
            )
            for row in rows
        }
        self.predictions = pd.concat(parts, names=["path"]).reset_index("path").reset_index(drop=True)

    def __repr__(self) -> str:
        return "\n".join([self.text(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """The scores for each value of the `by` columns."""
        columns = self.data.corpus.table.loc[self.counts.index, self.by].astype(str)
        return pd.DataFrame(
            {"by": column, "value": value} | event_row(self.counts[values == value])
            for column, values in columns.items()
            for value in in_order(set(values))
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """For each label, how many events were true, found and matched."""
        labels, hits = self.predictions["label"], self.predictions["matched"].astype(bool)
        true = pd.Series(
            [event.label for row in self.events for event in self.data.events[row]], dtype=object
        )
        counted = {"n_true": true, "n_found": labels, "n_matched": labels[hits]}
        counts = (
            pd.DataFrame({name: own.value_counts() for name, own in counted.items()}).fillna(0).astype(int)
        )
        return counts.loc[in_order(set(counts.index))].reset_index(names="label")

    def text(self) -> str:
        """Give the scores and any breakdowns, as the command prints them.

        Returns
        -------
        str
        """
        sheets = self._sheets()
        return "\n\n".join(sheet.text() for sheet in sheets["scores"] + sheets["breakdown"])

    def html(self) -> str:
        """Give the report, with spectrograms of the recordings that went worst.

        Returns
        -------
        str
            One HTML page that needs no other file.
        """
        return self._page(self._pictures())

    def save(self, folder: str | Path) -> None:
        """Write the tables and the report, over no file that seqkern didn't make.

        Parameters
        ----------
        folder : str or path
            Where summary.csv, predictions.csv and report.html go.
        """
        with publishing(Path(folder)) as drafts:
            self._write(drafts)

    def _write(self, folder: Path) -> None:
        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.predictions, folder / "predictions.csv")
        if self.by:
            write_csv(self.breakdown, folder / "breakdown.csv")
        for name, sheets in self._sheets().items():
            if sheets:
                save_sheets(sheets, None, folder / "tables" / f"{name}.csv")
        pictures = self._pictures()
        for place, (svg, _) in enumerate(pictures, 1):
            write_text(folder / "figures" / f"recording-{place}.svg", svg)
        write_text(folder / "report.html", self._page(pictures))

    def _pictures(self) -> list[tuple[str, str]]:
        from seqkern.report.event_charts import worst_recordings

        return worst_recordings(self)

    def _page(self, pictures: list[tuple[str, str]]) -> str:
        from seqkern.report.pages import inline_svg, render

        line = self.summary.to_dict("records")[0]
        return render(
            "events.html",
            result=self,
            line=line,
            scores={name: _text(line, name) for name in MEASURES},
            tables=self._sheets(),
            pictures=[(inline_svg(svg), caption) for svg, caption in pictures],
        )

    def _sheets(self) -> dict[str, list[Sheet]]:
        line = self.summary.to_dict("records")[0]
        unit = "speakers" if self.counts["speaker"].nunique() > 1 else "recordings"
        within = f"{self.tolerance:g} {'frames' if self.data.counts_frames else 's'}"
        events = count_of(line["n_true"], "event")
        title = f"{line['corpus']}, {self.protocol}: {events}, with onsets matched within {within}"
        note = (
            f"With 95% intervals over {unit}. All but the false alarms are in per cent. The label error is the edit "
            "distance between the true and the found labels. A false alarm is a found event that overlaps no true one."
        )
        parts = [
            Sheet(
                f"By {column}",
                [column, *MEASURES.values()],
                [[own["value"], *(_text(own, name) for name in MEASURES)] for own in part.to_dict("records")],
            )
            for column, part in (self.breakdown.groupby("by", sort=False) if self.by else [])
        ]
        classes = self.by_class.astype(str).to_numpy().tolist()
        return {
            "scores": [
                Sheet(
                    title,
                    ["Measure", "Score"],
                    [[shown, _text(line, name)] for name, shown in MEASURES.items()],
                    notes=[note],
                )
            ],
            "breakdown": parts,
            "classes": [Sheet("Each class", ["Label", "True", "Found", "Matched"], classes)] * bool(classes),
        }


def _text(line: dict[str, Any], measure: str) -> str:
    value, low, high = (
        number(line[column], ".2f" if measure == "label_error" else ".1f")
        for column in interval_columns(measure)
    )
    return value if value == "–" else f"{value} ({low}–{high})"
