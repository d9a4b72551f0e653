"""A table of text, and its Markdown and LaTeX. Whatever a cell holds stays text in both."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from seqkern.io.files import write_text
from seqkern.io.tables.csv_files import write_csv

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "–": "--", "−": "$-$", "\n": " "}
    | {"±": r"$\pm$", "“": "``", "”": "''", "→": r"$\to$"}
)
_OPENING = (
    r"{\footnotesize\renewcommand{\arraystretch}{1.3}"
    r"\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}"
)
# In characters of \footnotesize: the line of a plain article, and the gap between two columns.
_LINE, _GAP = 78, 1.5
# A cell of words is given at least this share of the width that it would take on one line.
_LEAST_SHARE = 0.2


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
    labels = [csv_file.stem, *(f"{csv_file.stem}-{number}" for number in range(2, len(sheets) + 1))]
    write_text(csv_file.with_suffix(".tex"), "\n".join(map(Sheet.latex, sheets, labels)))
    if numbers is not None:
        write_csv(numbers, csv_file)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]$&~])", r"\\\1", text).replace("\n", " ")


def latex_table(
    title: str, label: str, lines: Sequence[Sequence[str]], n_labels: int, notes: Sequence[str]
) -> str:
    """The first of the `lines` is the header, and the first `n_labels` columns name a row."""
    columns = list(zip(*lines, strict=True))
    wanted = np.array([max(map(len, cells[1:]), default=0) for cells in columns])
    words = [max((len(word) for cell in cells for word in cell.split()), default=0) for cells in columns]
    least = np.maximum(words, _LEAST_SHARE * wanted) + _GAP
    text = ["% Needs the packages array, booktabs and longtable.", _OPENING]
    anchor = rf"\label{{tab:{label}}}" if label else ""
    caption = rf"\caption{{{title.translate(_ESCAPES)}.}}{anchor} \\"
    for number, shown in enumerate(_parts(least, n_labels)):
        lacking = np.maximum(wanted + _GAP - least, 1)[shown]
        widths = least[shown] + lacking * max(_LINE - least[shown].sum(), 0) / lacking.sum()
        shapes = "".join(
            rf">{{\ragged{'right' if column < n_labels else 'left'}\arraybackslash}}"
            rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}"
            for column, share in zip(shown, 0.995 * widths / widths.sum(), strict=True)
        )
        header, *rows = (
            " & ".join(line[c].replace("< ", "<").translate(_ESCAPES) for c in shown) + r" \\"
            for line in lines
        )
        if number:
            text.append(r"\addtocounter{table}{-1}")
        text += [rf"\begin{{longtable}}{{{shapes}}}", r"\caption[]{Continued.} \\" if number else caption]
        text += [
            r"\toprule",
            header,
            r"\midrule",
            r"\endfirsthead",
            r"\toprule",
            header,
            r"\midrule",
            r"\endhead",
        ]
        text += [*rows, r"\bottomrule", r"\end{longtable}"]
    text += [rf"\noindent {note.translate(_ESCAPES)}\par" for note in notes]
    return "\n".join([*text, r"\bigskip}"]) + "\n"


def _parts(widths: np.ndarray, n_labels: int) -> Iterator[list[int]]:
    """The columns of each table: the labels, and as many others as fit."""
    shown = list(range(n_labels))
    for column in range(n_labels, len(widths)):
        if len(shown) > n_labels and widths[[*shown, column]].sum() > _LINE:
            yield shown
            shown = list(range(n_labels))
        shown.append(column)
    yield shown
