"""A table as LaTeX that stays legible: cells wrap, and columns that don't fit go on in a second table."""

from collections.abc import Iterator, Sequence

import numpy as np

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


def latex_table(
    title: str, label: str, lines: Sequence[Sequence[str]], n_labels: int, notes: Sequence[str]
) -> str:
    """The first of the `lines` is the header, and the first `n_labels` columns name a row."""
    columns = list(zip(*lines, strict=True))
    wanted = np.array([max(map(len, cells[1:]), default=0) for cells in columns])
    words = [max((len(word) for cell in cells for word in cell.split()), default=0) for cells in columns]
    least = np.maximum(words, _LEAST_SHARE * wanted) + _GAP
    text = ["% Needs the packages array, booktabs and longtable.", _OPENING]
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
        caption = (
            rf"\caption{{{title.translate(_ESCAPES)}.}}" + rf"\label{{tab:{label}}}" * bool(label) + r" \\"
        )
        text += [r"\addtocounter{table}{-1}"] * bool(number)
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
