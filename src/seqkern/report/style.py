"""The one look of every figure."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from seqkern.io.files import atomic
from seqkern.io.tables.csv_files import write_csv

# Okabe and Ito's palette, which colour-blind readers can tell apart; markers differ too, for print.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
HEAT = "Blues"

_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "figure.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": mpl.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
    # A label such as $(x)$ is the user's text, not a formula.
    "text.parse_math": False,
}


def style() -> AbstractContextManager[Any]:
    """Draw and save figures inside this, which leaves matplotlib's settings as the user had them."""
    return mpl.rc_context(_SETTINGS)  # type: ignore[arg-type]


def new_figure(width: float, height: float, title: str = "") -> Figure:
    """An empty figure, sized in inches."""
    figure = Figure(figsize=(width, height), layout="constrained")
    if title:
        figure.suptitle(title)
    return figure


def save_figure(figure: Figure, stem: Path) -> None:
    """Write `stem.png` and `stem.pdf`."""
    with atomic(stem.with_suffix(".png")) as draft:
        figure.savefig(draft)
    save_pdf(figure, stem)


def save_pdf(figure: Figure, stem: Path) -> None:
    """Write `stem.pdf` of a figure that has been drawn once."""
    figure.set_layout_engine("none")  # The layout is settled, and finding it is most of the time.
    with atomic(stem.with_suffix(".pdf")) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(draft, metadata={"CreationDate": None})


def save_with_numbers(figure: Figure, numbers: pd.DataFrame, stem: Path) -> None:
    """Write the figure, and what it shows as `stem.csv`."""
    write_csv(numbers, stem.with_suffix(".csv"))
    save_figure(figure, stem)
