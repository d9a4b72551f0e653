"""A sweep as numbers and as a figure: one panel a protocol, one line a series or class."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.metrics.significance import correctness, estimate
from seqkern.metrics.wording import METRIC_COLUMNS, METRIC_TITLES
from seqkern.papers.config import Sweep
from seqkern.papers.results import AGAINST_THE_REST
from seqkern.report.style import COLOURS, MARKERS, new_figure

ALL_CLASSES, EACH_CLASS = "all classes", "each against the rest"


def sweep_numbers(name: str, sweep: Sweep, scores: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    lines = []
    own = scores["experiment"].str.startswith(f"{name}/") & scores["column"].isin(list(sweep.columns))
    for score in scores[own].to_dict("records"):
        series, _, x = score["experiment"].removeprefix(f"{name}/").rpartition("/")
        point = {"corpus": score["corpus"], "protocol": score["protocol"], "series": series, "x": x}
        values = {ALL_CLASSES: [score[column] for column in METRIC_COLUMNS[sweep.metric]]}
        if sweep.against_the_rest:
            values[EACH_CLASS] = [score[column] for column in AGAINST_THE_REST]
        if sweep.by_class:
            tested = predictions[
                (predictions["experiment"] == score["experiment"])
                & (predictions["column"] == score["column"])
            ]
            for label, recordings in correctness(tested).groupby("label"):
                values[label] = list(vars(estimate(recordings, "accuracy")).values())
        for label, (value, low, high) in values.items():
            metric = {ALL_CLASSES: sweep.metric, EACH_CLASS: AGAINST_THE_REST[0]}.get(label, "recall")
            lines.append(
                point | {"class": label, "metric": metric, "score": value, "ci_low": low, "ci_high": high}
            )
            if sweep.time_of:
                lines[-1]["seconds"] = score[f"{sweep.time_of}_seconds"]
    return pd.DataFrame(lines).round(3).rename(columns={"x": sweep.x.parameter.partition(".")[2]})


def draw_sweep(sweep: Sweep, numbers: pd.DataFrame, same_corpus: bool) -> Figure:
    """The published score is drawn only on the `same_corpus` as the paper's."""
    numbers = numbers.rename(columns={sweep.x.parameter.partition(".")[2]: "x"})
    panels = list(numbers.groupby("protocol", sort=False))
    count = len(panels) + bool(sweep.time_of)
    figure = new_figure(4.2 + 2.6 * count, 3.7, f"{sweep.title}\n{numbers['corpus'].iloc[0]}")
    axes = figure.subplots(1, count, sharey=not sweep.time_of, squeeze=False)[0]
    order = [
        "all" if value is None else str(value) for value in [*sweep.x.values, *(sweep.x.demo_values or [])]
    ]
    places = {x: place for place, x in enumerate(sorted(numbers["x"].unique(), key=order.index))}
    for axis, (protocol, panel) in zip(axes, panels, strict=False):
        placed = panel.assign(place=panel["x"].map(places))
        _draw_lines(axis, sweep, placed[placed["class"] != EACH_CLASS], "score")
        if sweep.against_the_rest:
            line = placed[(placed["class"] == EACH_CLASS) & (placed["series"] == placed["series"].iloc[0])]
            label = f"{line['series'].iloc[0]}, {EACH_CLASS}"
            axis.plot(line["place"], line["score"], "--", color="black", label=label)
        if sweep.published and (best := places.get(f"{sweep.published.x:g}")) is not None:
            axis.axvline(best, color="grey", linestyle=":", label="The paper's choice")
            if sweep.published.score and same_corpus and axis is axes[0]:
                label = f"Published: {sweep.published.score:g}"
                axis.plot(best, sweep.published.score, "*", color="red", markersize=11, label=label)
        axis.set_title(protocol.capitalize())
    measure = "Recall and UAR" if sweep.by_class else METRIC_TITLES[sweep.metric]
    axes[0].set_ylabel(f"{measure} (%), with 95% interval")
    if sweep.time_of:
        _draw_lines(axes[-1], sweep, panels[0][1].assign(place=panels[0][1]["x"].map(places)), "seconds")
        axes[-1].set(title=f"Time to {sweep.time_of} all folds", ylabel="Seconds", ylim=(0, None))
    for axis in axes:
        axis.set_xticks(list(places.values()), list(places))
        axis.set_xlabel(sweep.x.label)
    handles, labels = axes[0].get_legend_handles_labels()
    if len(handles) > 1:
        figure.legend(handles, labels, loc="outside right center")
    return figure


def _draw_lines(axis: Any, sweep: Sweep, panel: pd.DataFrame, value: str) -> None:
    lines = list(panel.groupby("class" if sweep.by_class else "series", sort=False))
    colours = [colour for colour in COLOURS if colour != "#000000"]
    styles = zip(cycle(["#000000", *colours] if sweep.by_class else colours), cycle(MARKERS))
    # Lines are set a little apart, so that their intervals don't hide each other.
    offsets = np.linspace(-0.025, 0.025, len(lines)) * (len(lines) - 1) * (not sweep.by_class)
    for (label, line), (colour, marker), offset in zip(lines, styles, offsets, strict=False):
        x = line["place"] + offset
        minor = sweep.by_class and label != ALL_CLASSES
        axis.plot(x, line[value], color=colour, marker=marker, label=label, linewidth=0.9 if minor else 1.6)
        if value == "score" and not minor:
            axis.vlines(x, line["ci_low"], line["ci_high"], color=colour, linewidth=1, alpha=0.6)
