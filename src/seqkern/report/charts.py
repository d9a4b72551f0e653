"""Charts of results: confusion matrices, and a ranking."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.evaluation.results import METRIC_COLUMNS, METRIC_TITLES
from seqkern.report.style import COLOURS, HEAT, new_figure

_MOST_CLASSES_WITH_NUMBERS = 14
_MOST_CLASSES_NAMED = 50
_LONGEST_LABEL = 22


def draw_confusions(matrices: dict[str, pd.DataFrame], per_row: int = 3) -> Figure:
    """One panel a titled matrix of per cents."""
    side = min(max(3.9, 0.2 * max(len(matrix.columns) for matrix in matrices.values()) + 1.5), 10)
    columns = min(per_row, len(matrices))
    rows = -(-len(matrices) // columns)
    figure = new_figure(side * columns + 0.7, (side + 0.2) * rows)
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for axis, (title, matrix) in zip(axes, matrices.items(), strict=False):
        image = axis.imshow(matrix, cmap=HEAT, vmin=0, vmax=100)
        axis.set(title=title, xlabel="Predicted", ylabel="True")
        axis.grid(visible=False)
        if len(matrix.columns) <= _MOST_CLASSES_NAMED:
            turned = {"rotation": 45, "ha": "right"} if max(map(len, matrix.columns)) > 2 else {}
            axis.set_xticks(range(len(matrix.columns)), map(_shortened, matrix.columns), **turned)
            axis.set_yticks(range(len(matrix)), map(_shortened, matrix.index))
        if len(matrix.columns) <= _MOST_CLASSES_WITH_NUMBERS:
            for (row, column), share in np.ndenumerate(matrix.to_numpy()):
                if share >= 0.5:
                    colour = "white" if share > 55 else "black"
                    axis.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, fontsize=8)
    for axis in axes[len(matrices) :]:
        axis.set_axis_off()
    figure.colorbar(image, ax=list(axes), shrink=0.7, label="Share of the true class (%)")
    return figure


def draw_ranking(summary: pd.DataFrame, metric: str) -> Figure:
    first = summary.iloc[0]
    figure = new_figure(7, 1.2 + 0.35 * len(summary), f"{first['corpus']}, {first['protocol']}")
    axis = figure.subplots()
    value, low, high = (summary[column] for column in METRIC_COLUMNS[metric])
    axis.hlines(summary.index, low, high, color=COLOURS[0])
    axis.plot(value, summary.index, "o", color=COLOURS[0], markersize=6)
    axis.set_yticks(summary.index, summary["method"])
    axis.set(
        xlim=(0, 101),
        ylim=(len(summary) - 0.5, -0.5),
        xlabel=f"{METRIC_TITLES[metric]} (%), with 95% interval",
    )
    return figure


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
