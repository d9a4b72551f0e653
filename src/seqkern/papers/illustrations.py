"""The figures that explain the methods: the kernel paper's Figures 1 to 5, a letter, and the workflow's rules."""

import re
from graphlib import TopologicalSorter
from itertools import cycle, groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from sklearn.svm import SVC

from seqkern.clustering.kernel_kmeans import KernelKMeans
from seqkern.clustering.kmeans import kmeans
from seqkern.core.records import Array, Waveform
from seqkern.corpus.corpus import Corpus, corpus_title, read_corpus
from seqkern.engine.engine import Cache
from seqkern.features.onset import timing_of
from seqkern.io.audio import waveforms
from seqkern.io.store import Store
from seqkern.report.style import COLOURS, MARKERS, new_figure, save_with_numbers, style
from seqkern.workflow.stages import job_engine, targets_by_protocol

Illustration = tuple[Figure, pd.DataFrame]


def draw_illustrations(
    spec: dict[str, Any], corpus: Path, sources: list[Path], graph: Path, pictures: list[Path]
) -> None:
    with style():
        drawn = {
            "kernel_fig1": margin(separable=True),
            "kernel_fig2": margin(separable=False),
            "kernel_fig3": rings_by_kmeans(),
            "kernel_fig4": rings_by_kernel(),
            "kernel_fig5": nearest_members(),
            "letter_spectrogram": _letter(spec, read_corpus(corpus), Store(sources[0], sources)),
            "dag": draw_rules(graph.read_text("utf-8")),
        }
        for name, (figure, numbers) in drawn.items():
            save_with_numbers(figure, numbers, pictures[0].with_name(name))


def _letter(spec: dict[str, Any], corpus: Corpus, store: Store) -> Illustration:
    """The first T on the first fold's test side, with its stored symbols and onset."""
    [(protocol, nodes)] = targets_by_protocol(spec).items()
    engine = job_engine(corpus, protocol, Cache(corpus.key, store, store, spec["parts"], "train"))
    rows = engine.folds[0][1]
    place = int(np.argmax(corpus.labels[rows] == "T"))
    quantised, detected = (engine.output(node, 0).test[place] for node in nodes)
    window, shift = timing_of(quantised, None, None)
    numbers, title = np.arange(len(quantised.data)), corpus_title(corpus.title, corpus.synthetic)
    frames = pd.DataFrame(
        {
            "corpus": title,
            "seconds": (numbers * shift + window / 2).round(4),
            "symbol": quantised.data,
            "detected_onset": numbers == detected.anchor,
        }
    )
    record = engine.records[rows[place]]
    heading = f"A held-out “{corpus.labels[rows[place]]}”\n{title}"
    return draw_letter(heading, waveforms.sound_of(record), frames, record.onset), frames


def margin(separable: bool) -> Illustration:
    rng = np.random.default_rng(1)
    sides = np.repeat([0, 1], 25)
    points = rng.normal(size=(50, 2)) * 0.8 + np.outer(2 * sides - 1, [1.5, 1.2] if separable else [0.8, 0.6])
    svm = SVC(kernel="linear", C=1000 if separable else 1).fit(points, sides)
    slack = np.maximum(0, 1 - (2 * sides - 1) * svm.decision_function(points)).round(2)
    figure = new_figure(6, 4.2, f"{'Separable' if separable else 'Overlapping'} classes (synthetic)")
    axis = figure.subplots()
    _scatter(axis, points, sides, "Class", limit=np.abs(points).max() + 0.2)
    axis.plot(
        *svm.support_vectors_.T, "o", markersize=10, fillstyle="none", color="black", label="Support vector"
    )
    normal, bias = svm.coef_[0], svm.intercept_[0]
    for level, dashes, label in [(0, "-", "Hyperplane"), (1, "--", "Margin"), (-1, "--", None)]:
        on_line = normal * (level - bias) / (normal @ normal)
        axis.axline(
            on_line, slope=-normal[0] / normal[1], color="black", linestyle=dashes, linewidth=1, label=label
        )
    for number, index in enumerate(np.flatnonzero(slack)):
        end = points[index] + (2 * sides[index] - 1) * slack[index] * normal / (normal @ normal)
        axis.plot(*np.c_[points[index], end], color=COLOURS[2], label=None if number else "Slack ξ")
    figure.legend(loc="outside right center")
    supports = np.isin(np.arange(len(points)), svm.support_)
    return figure, _numbers(points, label=sides + 1, support_vector=supports, slack=slack)


def rings_by_kmeans() -> Illustration:
    points, rings = _rings()
    clusters = _numbered_like(rings, kmeans(points, 2, seed=0)[1])
    figure = new_figure(7.5, 4.2, "Ring data (synthetic)")
    for axis, title, groups, kind in zip(
        figure.subplots(1, 2),
        ["(a) The two classes", "(b) k-means"],
        [rings, clusters],
        ["Class", "Cluster"],
        strict=True,
    ):
        _scatter(axis, points, groups, kind)
        axis.set_title(title)
        axis.legend(loc="upper right", borderaxespad=0, handletextpad=0)
    return figure, _numbers(points, label=rings + 1, cluster=clusters + 1)


def rings_by_kernel() -> Illustration:
    points, rings = _rings()
    found = KernelKMeans(2, gamma=0.5, init="anneal", random_state=0).fit(points).labels_
    clusters = _numbered_like(rings, found)
    figure = new_figure(5.5, 4.2, "Ring data under Gaussian kernel k-means (synthetic)")
    _scatter(figure.subplots(), points, clusters, "Cluster")
    figure.legend(loc="outside right center")
    return figure, _numbers(points, label=rings + 1, cluster=clusters + 1)


def nearest_members() -> Illustration:
    points = np.random.default_rng(2).normal(size=(200, 2))
    cluster = KernelKMeans(1, gamma=0.1).fit(points)
    ranks = cluster.central_members(len(points)).argsort() + 1
    centre = points.mean(axis=0)
    figure = new_figure(6, 4.2, "The S members nearest a cluster's centre (synthetic)")
    axis = figure.subplots()
    axis.plot(*points[ranks > 50].T, ".", color=COLOURS[-1], label="Other members")
    for (after, count), colour, marker in zip([(0, 10), (10, 50)], COLOURS, MARKERS, strict=False):
        members = points[(ranks > after) & (ranks <= count)]
        axis.plot(*members.T, marker, color=colour, label=f"S = {count}")
        axis.add_patch(
            Circle(centre, np.linalg.norm(members - centre, axis=1).max(), fill=False, color=colour)
        )
    axis.set(xlabel="x₁", ylabel="x₂", aspect="equal")
    figure.legend(loc="outside right center")
    return figure, _numbers(points, similarity=cluster.centrality_, rank=ranks)


def _rings() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    rings = np.repeat([0, 1], 150)
    radii = np.where(rings, rng.normal(3, 0.18, 300), rng.rayleigh(0.4, 300))
    angles = rng.uniform(0, 2 * np.pi, 300)
    return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)], rings


def _numbered_like(classes: Array, clusters: Array) -> Array:
    """Two clusters, each with the number, and so the colour, of the class that it overlaps more."""
    return clusters if np.mean(clusters == classes) >= 0.5 else 1 - clusters


def _scatter(axis: Any, points: Array, groups: Array, kind: str, limit: float = 4.2) -> None:
    for group in (0, 1):
        axis.plot(
            *points[groups == group].T, MARKERS[group], color=COLOURS[group], label=f"{kind} {group + 1}"
        )
    axis.set(xlabel="x₁", ylabel="x₂", aspect="equal", xlim=(-limit, limit), ylim=(-limit, limit))


def _numbers(points: Array, **columns: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {"corpus": "synthetic points", "x1": points[:, 0], "x2": points[:, 1], **columns}
    ).round(4)


def draw_letter(title: str, sound: Waveform, frames: pd.DataFrame, known_onset: float | None) -> Figure:
    """`frames` has each frame's centre in `seconds`, its `symbol`, and whether it is the `detected_onset`."""
    figure = new_figure(8.5, 4.2, title)
    above, below = figure.subplots(2, 1, sharex=True, height_ratios=[7, 1])
    window = round(0.008 * sound.sample_rate)
    spectrum, *_, image = above.specgram(
        sound.samples,
        NFFT=window,
        Fs=sound.sample_rate,
        noverlap=window * 7 // 8,
        pad_to=4 * window,
        cmap="Greys",
    )
    peak = 10 * np.log10(spectrum.max())
    image.set_clim(peak - 65, peak)
    figure.colorbar(image, ax=above, label="Power (dB/Hz)")
    detected = frames["seconds"][frames["detected_onset"]]
    above.vlines(
        detected, 0, sound.sample_rate / 2, color=COLOURS[1], linewidth=2, label="Detected vowel onset"
    )
    if known_onset is not None:
        above.axvline(
            known_onset,
            color=COLOURS[0],
            linewidth=2,
            linestyle="--",
            label="Onset from the aligner, or the synthesiser",
        )
    above.set_ylabel("Frequency (Hz)")
    above.grid(visible=False)
    times: Array = frames["seconds"].to_numpy()
    half = (times[-1] - times[0]) / max(len(times) - 1, 1) / 2
    for number, (symbol, run) in enumerate(groupby(range(len(times)), frames["symbol"].tolist().__getitem__)):
        covered = times[list(run)]
        below.axvspan(
            covered[0] - half,
            covered[-1] + half,
            color=COLOURS[5],
            alpha=0.5 if number % 2 else 0.2,
            linewidth=0,
        )
        below.text(
            covered.mean(), 0.7 if number % 2 else 0.25, str(symbol), ha="center", va="center", fontsize=7
        )
    below.set(xlabel="Time (s)", ylabel="Symbol", yticks=[])
    below.grid(visible=False)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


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
