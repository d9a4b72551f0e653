"""The chart of the hot paths' speed against their peers'."""

from pathlib import Path

import pandas as pd


def draw_ratios(summary: pd.DataFrame, stem: Path) -> None:
    """One panel a size, one line a case, one mark a number of threads."""
    # Imported late, so that no compiled module loads before the harness has emptied the cache.
    from seqkern.report.style import COLOURS, MARKERS, new_figure, save_figure

    summary = summary.assign(label=summary["case"] + " / " + summary["peer"])
    figure = new_figure(10, 1.6 + 0.3 * summary["label"].nunique(), "Speed against peers on the same input")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for panel, size in zip(panels, ("large", "small"), strict=True):
        rows = summary[summary["size"] == size]
        panel.axvline(1, color=COLOURS[-1], linewidth=1)
        for index, (threads, group) in enumerate(rows.groupby("threads")):
            name = "1 thread" if threads == 1 else f"{threads} threads"
            panel.plot(group["ratio"], group["label"], MARKERS[index], color=COLOURS[index], label=name)
        panel.plot(rows["target"], rows["label"], "|", color="black", markersize=11, label="target")
        panel.set(xscale="log", title=f"{size.capitalize()} input", xlabel="The peer's time over ours")
        panel.xaxis.set_major_formatter("{x:g}×")
        panel.tick_params(which="minor", labelbottom=False)
    panels[0].set_ylim(summary["label"].nunique() - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    save_figure(figure, stem)
