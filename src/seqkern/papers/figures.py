"""The figures of results, drawn from scores and predictions alone."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.metrics.classes import class_row, confusions
from seqkern.metrics.comparisons import break_down
from seqkern.metrics.significance import correctness, estimate
from seqkern.metrics.wording import METRIC_COLUMNS, METRIC_TITLES
from seqkern.papers.captions import BY_SPEAKER, CONFUSED
from seqkern.papers.config import Config, Sweep
from seqkern.papers.results import AGAINST_THE_REST, read_results
from seqkern.papers.tables import published_numbers
from seqkern.report.charts import draw_confusions
from seqkern.report.style import COLOURS, MARKERS, new_figure, save_with_numbers, style

ALL_CLASSES, EACH_CLASS = "all classes", "each against the rest"


def draw_results(
    spec: dict[str, Any], scores: list[Path], predictions: list[Path], pictures: list[Path]
) -> None:
    with style():
        results = read_results(scores), read_results(predictions)
        _draw(Config(**spec["config"]), *results, spec["as_published"], pictures[0].parent)


def _draw(
    config: Config, scores: pd.DataFrame, predictions: pd.DataFrame, as_published: list[str], folder: Path
) -> None:
    for name, sweep in config.sweeps.items():
        numbers = sweep_numbers(name, sweep, scores, predictions)
        save_with_numbers(draw_sweep(sweep, numbers, sweep.corpus in as_published), numbers, folder / name)

    published = published_numbers(config, scores, as_published)
    save_with_numbers(draw_published(published), published, folder / "published_vs_reproduced")

    tested = predictions.merge(scores[["experiment", "column", "corpus", "protocol"]])
    matrices = {
        f"{method}\n{rows['corpus'].iloc[0]}, {rows['protocol'].iloc[0]}": confusions(rows)
        for method, rows in _pick(tested, CONFUSED).groupby("method", sort=False)
    }
    cells = pd.concat(
        {title.replace("\n", ", "): m.stack() for title, m in matrices.items()}, names=["setting"]
    )
    save_with_numbers(
        draw_confusions(matrices), cells.round(2).reset_index(name="per_cent"), folder / "confusion_matrices"
    )

    picked = _pick(tested, BY_SPEAKER)
    speakers = break_down(picked, picked, ["speaker"], class_row).assign(
        **picked.iloc[0][["corpus", "protocol"]]
    )
    save_with_numbers(draw_speakers(speakers), speakers, folder / "recall_by_speaker")


def _pick(predictions: pd.DataFrame, wanted: dict[str, tuple[str, str]]) -> pd.DataFrame:
    groups = predictions.groupby(["experiment", "column"])
    return pd.concat(
        [groups.get_group(key).assign(method=method) for method, key in wanted.items()], ignore_index=True
    )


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
    offsets = np.linspace(-0.025, 0.025, len(lines)) * (0 if sweep.by_class else len(lines) - 1)
    for (label, line), (colour, marker), offset in zip(lines, styles, offsets, strict=False):
        x = line["place"] + offset
        minor = sweep.by_class and label != ALL_CLASSES
        axis.plot(x, line[value], color=colour, marker=marker, label=label, linewidth=0.9 if minor else 1.6)
        if value == "score" and not minor:
            axis.vlines(x, line["ci_low"], line["ci_high"], color=colour, linewidth=1, alpha=0.6)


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
