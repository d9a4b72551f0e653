"""A letter's spectrogram with what the methods make of it."""

from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seqkern.core.records import Array, Waveform
from seqkern.report.style import COLOURS, new_figure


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
