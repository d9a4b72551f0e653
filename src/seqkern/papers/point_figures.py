"""The kernel paper's Figures 1 to 5, drawn from this project's code on synthetic points."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from sklearn.svm import SVC

from seqkern.clustering.kernel_kmeans import KernelKMeans
from seqkern.clustering.kmeans import kmeans
from seqkern.core.records import Array
from seqkern.report.style import COLOURS, MARKERS, new_figure

Illustration = tuple[Figure, pd.DataFrame]


def margin(separable: bool) -> Illustration:
    rng = np.random.default_rng(1)
    sides = np.repeat([0, 1], 25)
    points = rng.normal(size=(50, 2)) * 0.8 + np.outer(2 * sides - 1, [1.5, 1.2] if separable else [0.8, 0.6])
    svm = SVC(kernel="linear", C=1000 if separable else 1).fit(points, sides)
    slack = np.maximum(0, 1 - (2 * sides - 1) * svm.decision_function(points)).round(2)
    figure = new_figure(6, 4.2, f"{'Separable' if separable else 'Overlapping'} classes (synthetic)")
    axis = figure.subplots()
    _scatter(axis, points, sides, "Class", reach=np.abs(points).max() + 0.2)
    axis.plot(
        *svm.support_vectors_.T, "o", markersize=10, fillstyle="none", color="black", label="Support vector"
    )
    normal, bias = svm.coef_[0], svm.intercept_[0]
    for level, style, label in [(0, "-", "Hyperplane"), (1, "--", "Margin"), (-1, "--", None)]:
        on_line = normal * (level - bias) / (normal @ normal)
        axis.axline(
            on_line, slope=-normal[0] / normal[1], color="black", linestyle=style, linewidth=1, label=label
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


def _scatter(axis: Any, points: Array, groups: Array, kind: str, reach: float = 4.2) -> None:
    for group in (0, 1):
        axis.plot(
            *points[groups == group].T, MARKERS[group], color=COLOURS[group], label=f"{kind} {group + 1}"
        )
    axis.set(xlabel="x₁", ylabel="x₂", aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))


def _numbers(points: Array, **columns: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {"corpus": "synthetic points", "x1": points[:, 0], "x2": points[:, 1], **columns}
    ).round(4)
