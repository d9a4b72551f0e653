"""A table of text, and its Markdown and LaTeX. Whatever a cell holds stays text in both."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from seqkern.io.files import write_text
from seqkern.io.tables import write_csv
from seqkern.report.latex import latex_table


@dataclass
class Sheet:
    """The first `n_labels` columns name a row; the others hold numbers. A page lets `sounds` be played, one a row."""

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1
    notes: list[str] = field(default_factory=list)
    sounds: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        lines = ["| " + " | ".join(map(_markdown, row)) + " |" for row in [self.header, *self.rows]]
        lines.insert(1, "|" + "---|" * self.n_labels + "---:|" * (len(self.header) - self.n_labels))
        return (
            "\n\n".join([f"**{_markdown(self.title)}**", "\n".join(lines), *map(_markdown, self.notes)])
            + "\n"
        )

    def latex(self, label: str = "") -> str:
        return latex_table(self.title, label, [self.header, *self.rows], self.n_labels, self.notes)

    def text(self) -> str:
        """Aligned columns, for a terminal."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        pads = [str.ljust] * self.n_labels + [str.rjust] * (len(widths) - self.n_labels)
        lines = [
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
            for row in [self.header, *self.rows]
        ]
        return "\n".join([self.title, *lines])


def save_sheets(sheets: list[Sheet], numbers: pd.DataFrame | None, csv_file: Path) -> None:
    """Write the numbers as CSV, and the sheets beside them as .md and .tex, labelled by the file's name."""
    write_text(csv_file.with_suffix(".md"), "\n".join(sheet.markdown() for sheet in sheets))
    labels = [csv_file.stem + f"-{number}" * (number > 1) for number in range(1, len(sheets) + 1)]
    write_text(csv_file.with_suffix(".tex"), "\n".join(map(Sheet.latex, sheets, labels)))
    if numbers is not None:
        write_csv(numbers, csv_file)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]$&~])", r"\\\1", text).replace("\n", " ")
