"""Spectrograms with the true and the found labels above and below them."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from seqkern.core.records import Array, Event, Recording
from seqkern.corpus.annotations import AnnotatedRecordings
from seqkern.features.spectra import band_powers, frame_starts, log_power
from seqkern.io.audio import waveforms
from seqkern.metrics.events import matched
from seqkern.report.pages import as_svg
from seqkern.report.style import COLOURS, new_figure, style

if TYPE_CHECKING:
    from seqkern.report.events import EventEvaluation

_MOST_RECORDINGS, _EVENTS_WIDE, _COLUMNS, _RANGE = 6, 30, 900, 14.0


def worst_recordings(result: "EventEvaluation") -> list[tuple[str, str]]:
    """As SVG with a caption, each of the recordings with the most errors, around its first."""
    counts, data, pictures = result.counts, result.data, []
    errors = counts["n_true"] + counts["n_found"] - 2 * counts["n_matched"]
    lengths = [event.end - event.start for own in data.events for event in own]
    for row in errors.sort_values(ascending=False, kind="stable").index[:_MOST_RECORDINGS]:
        sides = [(data.events[row], result.events[row]), (result.events[row], data.events[row])]
        marked = [list(zip(own, matched(other, own, result.tolerance), strict=True)) for own, other in sides]
        first = min((event.start for side in marked for event, hit in side if not hit), default=0.0)
        width = min(
            _EVENTS_WIDE * np.median(lengths or [1.0]),
            data.seconds[row],
            waveforms.MAX_SECONDS / 6 if data.corpus.sample_rate else np.inf,
        )
        start = float(np.clip(first - width / 3, 0, data.seconds[row] - width))
        name = data.corpus.table["name"][row]
        with style():
            pictures.append(
                (
                    as_svg(_draw(data, row, marked, start, start + width)),
                    f"{name}. Orange events have no match.",
                )
            )
    return pictures


def _draw(
    data: AnnotatedRecordings, row: int, marked: list[list[tuple[Event, bool]]], start: float, end: float
) -> Figure:
    figure = new_figure(10, 3.6)
    above, middle, below = figure.subplots(3, sharex=True, height_ratios=[1, 3, 1])
    if data.corpus.sample_rate:
        powers, top = _spectrogram(Recording(data.corpus.table["path"][row], start, end))
        middle.imshow(
            powers.T,
            "Greys",
            aspect="auto",
            origin="lower",
            extent=(start, end, 0, top / 1000),
            vmin=powers.max() - _RANGE,
        )
        middle.set_ylabel("kHz")
    else:
        [(frames, rate)] = data.blocks(row)
        shown = np.arange(int(start * rate), min(int(end * rate) + 1, len(frames)))
        shown = shown[:: -(-len(shown) // (4 * _COLUMNS))]
        middle.plot(
            shown / rate,
            ((frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-30))[shown, :8],
            linewidth=0.6,
        )
        middle.set_ylabel("Standardised")
    for axis, title, side in zip((above, below), ("True", "Found"), marked, strict=True):
        for number, (event, hit) in enumerate(side):
            if event.end > start and event.start < end:
                axis.axvspan(
                    event.start,
                    event.end,
                    facecolor=COLOURS[0 if hit else 1],
                    alpha=0.35,
                    edgecolor="black",
                    linewidth=0.6,
                )
                centre = (max(event.start, start) + min(event.end, end)) / 2
                # Neighbours' labels take turns at two heights, since a label may be wider than its event.
                height = 0.7 - 0.4 * (number % 2)
                axis.text(
                    centre, height, event.label[:12], ha="center", va="center", clip_on=True, in_layout=False
                )
        axis.set(yticks=[0.5], yticklabels=[title], ylim=(0, 1))
    for axis in (above, middle, below):
        axis.grid(visible=False)
    below.set(xlim=(start, end), xlabel="Frames" if data.counts_frames else "Seconds")
    return figure


def _spectrogram(stretch: Recording) -> tuple[Array, float]:
    """Log powers in 128 even bands, and the frequency at their top."""
    sound = waveforms.read(stretch)
    shift = max(len(sound.samples) // _COLUMNS, 1)
    starts = frame_starts(len(sound.samples), 256, shift)
    return log_power(
        band_powers(sound.samples, starts, 256, np.eye(129, dtype=np.float32))
    ), sound.sample_rate / 2
