"""A letter's spectrogram with what the methods make of it, and the workflow's DAG."""

from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.report.style import COLOURS, new_figure
from seqkern.sequences import Array, Waveform

# Each rule's place in the drawing, and the rules that it reads from.
_RULES = {
    "corpus": ((0, 1), []),
    "features": ((1, 1), ["corpus"]),
    "codebook": ((1.8, 2), ["features"]),
    "quantise": ((3, 2), ["codebook"]),
    "embed": ((2.4, 0), ["features"]),
    "train": ((3.8, 1), ["features", "quantise", "embed"]),
    "evaluate": ((4.8, 1), ["train"]),
    "tables": ((6, 1.45), ["evaluate"]),
    "claims": ((6, 0.55), ["evaluate"]),
    "figures": ((6, -0.35), ["evaluate"]),
    "illustrations": ((6, 2.35), ["quantise"]),
    "report": ((7.3, 1), ["tables", "claims", "figures", "illustrations"]),
}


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


def draw_dag() -> tuple[Figure, pd.DataFrame]:
    figure = new_figure(9.5, 3, "The workflow")
    axis = figure.subplots()
    axis.set(xlim=(-0.5, 7.8), ylim=(-0.8, 2.8))
    axis.set_axis_off()
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#DCEEF9", "edgecolor": COLOURS[0]}
    boxes = {
        rule: axis.text(*place, rule, ha="center", va="center", bbox=box)
        for rule, (place, _) in _RULES.items()
    }
    edges = [(source, rule) for rule, (_, sources) in _RULES.items() for source in sources]
    for source, rule in edges:
        ends = {"patchA": boxes[source].get_bbox_patch(), "patchB": boxes[rule].get_bbox_patch()}
        axis.annotate(
            "",
            _RULES[rule][0],
            _RULES[source][0],
            arrowprops={"arrowstyle": "-|>", "color": "#555555", **ends},
        )
    return figure, pd.DataFrame(edges, columns=["from", "to"])
