"""Charts of the papers' results: published against reproduced, and each speaker's recall."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.report.style import COLOURS, MARKERS, new_figure


def draw_published(numbers: pd.DataFrame) -> Figure:
    """`numbers` has a line for each published accuracy, with its `table`."""
    corpora = list(numbers.groupby("corpus", sort=False))
    figure = new_figure(
        4.6 * len(corpora), 5, f"The {len(numbers)} published accuracies against those measured here"
    )
    for axis, (corpus, rows) in zip(figure.subplots(1, len(corpora), squeeze=False)[0], corpora, strict=True):
        for (table, lines), colour, marker in zip(rows.groupby("table"), cycle(COLOURS), cycle(MARKERS)):
            axis.vlines(
                lines["published"], lines["ci_low"], lines["ci_high"], color=colour, linewidth=0.8, alpha=0.6
            )
            axis.plot(
                lines["published"],
                lines["accuracy"],
                marker,
                color=colour,
                label=table.replace("table", "Table "),
            )
        limits = (min(rows["published"].min(), rows["ci_low"].min()) - 3, 100)
        title = f"{corpus}, {rows['protocol'].iloc[0]}"
        if rows["same_corpus"].all():
            axis.plot(limits, limits, color="grey", linewidth=0.8, linestyle="--", label="Equal")
        else:
            title += "\nAnother corpus, so only the order compares"
        axis.set(xlim=limits, ylim=limits, aspect="equal", title=title)
        axis.set_xlabel(f"Published accuracy (%), on {rows['published_on'].iloc[0]}")
        axis.set_ylabel("Measured accuracy (%), with 95% interval")
        axis.legend(loc="best")
    return figure


def draw_speakers(numbers: pd.DataFrame) -> Figure:
    """`numbers` has a line for each `method` and speaker (`value`)."""
    first = numbers.iloc[0]
    figure = new_figure(8.5, 3.9, f"Recall by speaker\n{first['corpus']}, {first['protocol']}")
    axis = figure.subplots()
    methods = list(numbers.groupby("method", sort=False))
    offsets = np.linspace(-0.2, 0.2, len(methods))
    for (method, rows), offset, colour, marker in zip(methods, offsets, COLOURS, MARKERS, strict=False):
        x = np.arange(len(rows)) + offset
        axis.vlines(x, rows["uar_ci_low"], rows["uar_ci_high"], color=colour, linewidth=1, alpha=0.6)
        axis.plot(x, rows["uar"], marker, color=colour, label=method)
    axis.set_xticks(range(len(rows)), rows["value"])
    axis.set(xlabel="Speaker", ylabel="UAR (%), with 95% interval\nover the speaker's recordings")
    figure.legend(loc="outside lower center", ncols=len(methods))
    return figure
