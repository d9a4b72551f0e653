"""Confusion matrices."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.report.style import HEAT, new_figure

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


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
