"""The figures of a comparison of methods."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from seqkern.core.folds import class_weights
from seqkern.core.records import Array
from seqkern.metrics.significance import interval_columns
from seqkern.metrics.wording import METRIC_TITLES
from seqkern.report.style import COLOURS, HEAT, MARKERS, new_figure

if TYPE_CHECKING:
    from seqkern.tasks.task import Answers

_MOST_CLASSES_WITH_NUMBERS = 14
_MOST_CLASSES_NAMED = 50
_LONGEST_LABEL = 22

_DIAGONAL: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 0.8}
_MOST_BINS, _LEAST_IN_A_BIN = 10, 20
# More points than this are drawn as a picture, which keeps the page small.
_MOST_POINTS = 2000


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


def draw_ranking(summary: pd.DataFrame, metric: str, title: str) -> Figure:
    figure = new_figure(6.5, 1.2 + 0.35 * len(summary), title)
    axis, places = figure.subplots(), np.arange(len(summary))
    value, low, high = (summary[column] for column in interval_columns(metric))
    axis.hlines(places, low, high, color=COLOURS[0])
    axis.plot(value, places, "o", color=COLOURS[0], markersize=6)
    axis.set_yticks(places, summary["method"])
    limits = (min(low.min(), value.min(), 0) - 0.03, 1.01) if metric == "ccc" else (0, 101)
    axis.set(xlim=limits, ylim=(len(summary) - 0.5, -0.5), xlabel=_with_unit(metric))
    return figure


def draw_learning_curves(curves: pd.DataFrame, metric: str, unit: str, title: str) -> Figure:
    figure = new_figure(5.2, 3.6, title)
    axis = figure.subplots()
    for (method, curve), colour, marker in zip(
        curves.groupby("method", sort=False), cycle(COLOURS), cycle(MARKERS)
    ):
        value, low, high = (curve[column] for column in interval_columns(metric))
        axis.fill_between(curve["size"], low, high, color=colour, alpha=0.12, linewidth=0)
        axis.plot(curve["size"], value, color=colour, marker=marker, label=method)
    axis.set(xlabel=f"Training {unit}", ylabel=_with_unit(metric), xlim=(0, None))
    axis.legend(loc="lower right")
    return figure


def draw_calibration(answers: dict[str, "Answers"], balanced: bool, title: str) -> Figure:
    figure = new_figure(4.6, 4.2, title)
    axis = figure.subplots()
    axis.plot([0, 1], [0, 1], **_DIAGONAL)
    for (method, each), colour, marker in zip(answers.items(), cycle(COLOURS), cycle(MARKERS)):
        axis.plot(*reliability(each, balanced), color=colour, marker=marker, label=method)
    axis.set(
        xlabel="Probability of the likeliest class", ylabel="Share right", xlim=(0, 1.02), ylim=(0, 1.02)
    )
    axis.legend(loc="upper left")
    return figure


def reliability(answers: "Answers", balanced: bool) -> tuple[Array, Array]:
    """The mean confidence and the share right, in bins of equal size. If `balanced`, each class counts the same."""
    labels, confidence = answers.table["label"].to_numpy(), answers.probabilities.max(axis=1).to_numpy()
    right = answers.probabilities.idxmax(axis=1).to_numpy() == labels
    weights = class_weights(labels) if balanced else np.ones(len(labels))
    bins = np.array_split(confidence.argsort(), np.clip(len(labels) // _LEAST_IN_A_BIN, 1, _MOST_BINS))
    x, y = np.array(
        [np.average([confidence[rows], right[rows]], axis=1, weights=weights[rows]) for rows in bins]
    ).T
    return x, y


def draw_two_class_curves(answers: dict[str, "Answers"], positive: str, title: str) -> Figure:
    figure = new_figure(8, 4.2, title)
    roc, precision = figure.subplots(1, 2)
    for (method, each), colour in zip(answers.items(), cycle(COLOURS)):
        asked = each.table["label"] == positive, each.probabilities[positive]
        roc.plot(*roc_curve(*asked)[:2], color=colour, label=method)
        precision.plot(*precision_recall_curve(*asked)[1::-1], color=colour, drawstyle="steps-post")
    roc.plot([0, 1], [0, 1], **_DIAGONAL)
    precision.axhline(asked[0].mean(), **_DIAGONAL)
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity", **limits)
    precision.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", **limits)
    roc.legend(loc="lower right")
    return figure


def draw_scatter(predictions: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(4.6, 4.4, title)
    axis, target = figure.subplots(), predictions["target"].iloc[0]
    is_many = len(predictions) > _MOST_POINTS
    axis.plot(
        predictions["label"],
        predictions["predicted"],
        "o",
        markersize=3,
        alpha=0.45,
        markeredgewidth=0,
        rasterized=is_many,
    )
    ends = predictions[["label", "predicted"]].stack().agg(["min", "max"])
    axis.plot(ends, ends, **_DIAGONAL)
    axis.set(xlabel=f"True {target}", ylabel=f"Predicted {target}", aspect="equal")
    return figure


def _with_unit(metric: str) -> str:
    return f"{METRIC_TITLES[metric]}{'' if metric == 'ccc' else ' (%)'}, with 95% interval"
