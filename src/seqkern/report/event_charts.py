"""Spectrograms with the true and the found labels above and below them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from seqkern.core.records import Array, Event, Recording
from seqkern.corpus.corpus import Corpus
from seqkern.features.spectra import band_powers, frame_starts, log_power
from seqkern.io.audio import waveforms
from seqkern.metrics.events import matched
from seqkern.report.style import COLOURS, new_figure
from seqkern.tasks.events import events_of

if TYPE_CHECKING:
    from seqkern.report.results import EventEvaluation

_MOST_RECORDINGS, _EVENTS_WIDE, _COLUMNS, _RANGE = 6, 30, 900, 14.0


def worst_recordings(result: "EventEvaluation") -> Iterator[tuple[str, str, Figure]]:
    """Each of the recordings with the most errors, around its first, as a kind of figure with its caption."""
    counts, corpus, events = result.answers[result.best].table, result.corpus, result.corpus.labels
    errors = counts["n_true"] + counts["n_found"] - 2 * counts["n_matched"]
    lengths = [event.end - event.start for own in events for event in own]
    for row in errors.sort_values(ascending=False, kind="stable").index[:_MOST_RECORDINGS]:
        sides = permutations([events[row], events_of(result.found[row])])
        marked = [list(zip(own, matched(other, own, result.tolerance), strict=True)) for own, other in sides]
        first = min((event.start for side in marked for event, hit in side if not hit), default=0.0)
        width = min(
            _EVENTS_WIDE * np.median(lengths or [1.0]),
            corpus.seconds[row],
            waveforms.MAX_SECONDS / 6 if corpus.sample_rate else np.inf,
        )
        start = float(np.clip(first - width / 3, 0, corpus.seconds[row] - width))
        verdict = "Orange events have no match." if errors[row] else "Every event has its match."
        caption = f"{corpus.table['name'][row]}. {verdict}"
        yield "recording", caption, _draw(corpus.subset([row]), marked, start, start + width)


def _draw(one: Corpus, marked: list[list[tuple[Event, bool]]], start: float, end: float) -> Figure:
    figure = new_figure(10, 3.6)
    above, middle, below = figure.subplots(3, sharex=True, height_ratios=[1, 3, 1])
    [record] = one.sequences()
    if isinstance(record.audio, Recording):
        powers, top = _spectrogram(replace(record.audio, start=start, end=end))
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
        frames, rate = record.data, one.frame_rate or 1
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
    below.set(xlim=(start, end), xlabel="Seconds" if one.sample_rate or one.frame_rate else "Frames")
    return figure


def _spectrogram(stretch: Recording) -> tuple[Array, float]:
    """Log powers in 128 even bands, and the frequency at their top."""
    sound = waveforms.read(stretch)
    shift = max(len(sound.samples) // _COLUMNS, 1)
    starts = frame_starts(len(sound.samples), 256, shift)
    return log_power(
        band_powers(sound.samples, starts, 256, np.eye(129, dtype=np.float32))
    ), sound.sample_rate / 2
