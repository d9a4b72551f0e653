"""Snakemake's graph of the rules, drawn without Graphviz."""

import re
from graphlib import TopologicalSorter
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from seqkern.report.style import COLOURS, new_figure


def draw_rules(dot: str) -> tuple[Figure, pd.DataFrame]:
    """The rules from top to bottom, in the order in which they can run. An arc leads to each rule that reads one."""
    names = dict(re.findall(r'(\d+)\[label = "([\w-]+)"', dot))
    edges = sorted({(names[source], names[rule]) for source, rule in re.findall(r"(\d+) -> (\d+)", dot)})
    order = TopologicalSorter(
        {rule: [s for s, r in edges if r == rule != s] for rule in sorted(names.values())}
    )
    heights = {rule: -place for place, rule in enumerate(order.static_order())}
    figure = new_figure(5.5, 0.42 * len(heights) + 0.6, "The workflow")
    axis = figure.subplots()
    axis.set(xlim=(-4, 4), ylim=(0.5 - len(heights), 0.5))
    axis.set_axis_off()
    for (rule, height), colour in zip(heights.items(), cycle(COLOURS[:7]), strict=False):
        axis.plot(0, height, "o", color=colour, markersize=7)
        axis.text(0.3, height, rule, va="center")
        for reader in (reader for source, reader in edges if source == rule != reader):
            ends = (0, height), (0, heights[reader])
            arc: dict[str, Any] = {
                "connectionstyle": "arc3,rad=0.7",
                "arrowstyle": "-|>",
                "mutation_scale": 8,
                "shrinkB": 5,
            }
            axis.add_patch(FancyArrowPatch(*ends, color=colour, linewidth=0.9, **arc))
    return figure, pd.DataFrame(edges, columns=["from", "to"])
