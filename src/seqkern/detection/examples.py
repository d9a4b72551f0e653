"""From annotated recordings to what a model of events learns from: their frames, and cuts of those."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seqkern.classifiers.hyperparameters import class_sample
from seqkern.core.folds import groups_of
from seqkern.core.records import Array, Recording, Utterance
from seqkern.core.threads import blocks
from seqkern.detection.network import Network, fit_network
from seqkern.detection.segmenters import Proposer, Segmenter
from seqkern.detection.streams import Resampler, StreamFraming, stream_of
from seqkern.detection.viterbi import N_PARTS, event_graph
from seqkern.features.degradation import LONGEST_SECONDS, degrade
from seqkern.features.levels import rate_for_band
from seqkern.features.standardize import Standardize
from seqkern.io.audio import waveforms

# The usual event gets about this many frames, though audio is never framed more coarsely than speech is.
_FRAMES_AN_EVENT, _LONGEST_HOP_SECONDS, _FEWEST_SAMPLES = 16, 0.01, 32
# Together with a chunk, these keep an event's answer within a second of its end.
_LONGEST_REACH_SECONDS, _LAG_SECONDS = 0.25, 0.4
_COPY_WEIGHT = 0.5
# An event's frames count as about this many independent observations, and priors are divided out in part.
_OBSERVATIONS_AN_EVENT, _PRIOR_POWER = 14, 0.7
_MOST_CUTS, _MOST_BACKGROUND_CUTS = 2200, 500


@dataclass(frozen=True)
class Take:
    """A recording, or a degraded copy, as frames. Its `spans` have each event's start, stop and class, from 1.

    Its `group` is what is held out with it: its speaker's recordings, and those that are the same sound.
    """

    frames: Array
    spans: Array
    row: int
    group: str
    tie: str | None
    copy: int


class Cut(NamedTuple):
    """The frames of a take from `start` up to `stop`. Its `target` is 0 for the background."""

    take: Take
    start: int
    stop: int
    target: int

    def frames(self, margin: int) -> Array:
        first = min(max(self.start - margin, 0), len(self.take.frames) - 1)
        return self.take.frames[first : max(self.stop + margin, first + 1)]


def choose_framing(
    records: list[Utterance], events: Array, sample_rate: int | None, frame_rate: float | None
) -> StreamFraming:
    usual = np.median([event.end - event.start for own in events for event in own])
    if not sample_rate:
        rate = frame_rate or 1.0
        return StreamFraming(
            None, rate, max(int(usual * rate / _FRAMES_AN_EVENT), 1), Standardize().fit(records)
        )
    if (lowest := waveforms.lowest_rate(records)) > sample_rate >= waveforms.DEFAULT_RATE:
        cuts = [
            Utterance(audio=replace(record.audio, start=start, end=min(end, start + 10)))
            for record, own in zip(records, events, strict=True)
            for start, end, _ in own[:20]
            if isinstance(record.audio, Recording)
        ]
        sample_rate = rate_for_band(cuts, sample_rate, lowest) if cuts else sample_rate
    longest = _LONGEST_HOP_SECONDS * min(sample_rate, waveforms.DEFAULT_RATE)
    hop = round(max(min(usual / _FRAMES_AN_EVENT * sample_rate, longest), _FEWEST_SAMPLES))
    return StreamFraming(sample_rate, sample_rate, hop, None)


def takes_of(
    records: list[Utterance],
    events: Array,
    classes: Array,
    framing: StreamFraming,
    n_copies: int,
    rng: np.random.Generator,
) -> list[Take]:
    takes, groups = [], groups_of(records, by_speaker=len({record.speaker for record in records}) > 1)
    for row, (record, own) in enumerate(zip(records, events, strict=True)):
        versions = _versions(record, framing, n_copies if framing.sample_rate else 0, rng)
        times = np.reshape([event[:2] for event in own], (-1, 2)) * framing.rate / framing.hop
        starts = np.minimum(times[:, 0].round(), len(versions[0]) - 1)
        stops = np.clip(times[:, 1].round(), starts + 1, len(versions[0]))
        spans = np.column_stack([starts, stops, 1 + np.searchsorted(classes, [event.label for event in own])])
        takes += [
            Take(frames, spans.astype(int), row, f"{groups[row]:09}", record.tie, copy)
            for copy, frames in enumerate(versions)
        ]
    return takes


def learn_segmenter(takes: list[Take], framing: StreamFraming, n_classes: int, seed: int | None) -> Segmenter:
    spans = np.vstack([take.spans for take in takes if not take.copy])
    lengths, hop_seconds = spans[:, 1] - spans[:, 0], framing.hop / framing.rate
    usual, is_audio = float(np.median(lengths)), bool(framing.sample_rate)
    reach = max(min(usual, _LONGEST_REACH_SECONDS / hop_seconds if is_audio else np.inf), 5)
    offsets = np.unique(
        np.round(reach * np.array([-1, -0.65, -0.4, -0.2, -0.08, 0, 0.08, 0.2, 0.4, 0.65, 1])).astype(int)
    )
    shape = Network(offsets, is_audio, 1 + N_PARTS * n_classes)

    sizes = np.array([len(take.frames) for take in takes])
    limits = np.repeat(np.column_stack([sizes.cumsum() - sizes, sizes.cumsum() - 1]), sizes, axis=0)
    targets = np.concatenate(list(map(_targets, takes)))
    weights = np.repeat([_COPY_WEIGHT if take.copy else 1 for take in takes], sizes)
    network = fit_network(np.vstack([take.frames for take in takes]), limits, targets, weights, shape, seed)
    counts = np.bincount(targets, minlength=shape.n_outputs) + 1.0
    counts[0] = min(counts[0], counts[1:].sum())
    gaps = np.concatenate(
        [
            np.append(t.spans[1:, 0], len(t.frames)) - t.spans[:, 1] if len(t.spans) else [len(t.frames)]
            for t in takes
        ]
    )
    return Segmenter(
        network,
        event_graph([lengths[spans[:, 2] == target] for target in range(1, 1 + n_classes)], gaps),
        log_priors=(_PRIOR_POWER * np.log(counts / counts.sum())).astype(np.float32),
        scale=min(_OBSERVATIONS_AN_EVENT / min(usual, 3 * reach), 1.0),
        lag=round(_LAG_SECONDS / hop_seconds if is_audio else 3 * usual),
        margin=max(round(min(usual, reach) / 8), 1),
        shortest=max(int(np.quantile(lengths, 0.01) / 2), 1),
        longest=int(4 * lengths.max()),
    )


def labelled_cuts(
    takes: list[Take],
    framing: StreamFraming,
    segmenter: Segmenter,
    seed: int | None,
    rng: np.random.Generator,
) -> tuple[list[Utterance], Array]:
    """Cuts of events and of the background, with their classes."""
    events = [Cut(take, *span) for take in takes if not take.copy for span in take.spans.tolist()]
    events = [events[row] for row in class_sample(np.array([cut.target for cut in events]), _MOST_CUTS, seed)]
    cuts = [
        *events,
        *_background_cuts(takes, segmenter, np.array([cut.stop - cut.start for cut in events]), rng),
    ]
    # A second cut of each event, from its copy and with its ends moved, is more like those that the search makes.
    copies, margin = {take.row: take for take in takes}, segmenter.margin
    shifts = rng.normal(0, margin, (len(events), 2)).round().astype(int)
    moved = [
        Cut(copies[cut.take.row], cut.start + first, cut.stop + last, cut.target)
        for cut, (first, last) in zip(events, shifts, strict=True)
    ]
    # The same moment in two copies of a recording is one event.
    ties = [f"{cut.take.tie or cut.take.row}@{cut.start}" for cut in cuts]
    records = [
        replace(framing.cut(cut.frames(margin)), speaker=cut.take.group, tie=tie, copy=copy)
        for copy, own in enumerate([cuts, moved])
        for cut, tie in zip(own, ties, strict=False)
    ]
    return records, np.array([cut.target for cut in [*cuts, *moved]])


def _versions(
    record: Utterance, framing: StreamFraming, n_copies: int, rng: np.random.Generator
) -> list[Array]:
    """A recording's frames, and those of its copies."""
    framers = [framing.framer() for _ in range(1 + n_copies)]
    parts: list[list[Array]] = [[] for _ in framers]

    def add(samples: Array, last: bool) -> None:
        for copy, framer in enumerate(framers):
            if copy and len(samples):
                pieces = np.array_split(samples, -(-len(samples) // round(LONGEST_SECONDS * framing.rate)))
                parts[copy].append(
                    framer(
                        np.concatenate([degrade(piece, round(framing.rate), rng, 0) for piece in pieces]),
                        last,
                    )
                )
            else:
                parts[copy].append(framer(samples, last))

    resample = None
    for block, rate in stream_of(record, framing.rate):
        resample = resample or Resampler(rate, framing.rate)
        add(resample(block, False), False)
    add(resample(block[:0], True) if resample else np.empty(0), True)
    return [np.vstack(own, dtype=np.float32) for own in parts]


def _targets(take: Take) -> Array:
    """Each frame's output of the network. Where events overlap, the shorter one counts."""
    targets = np.zeros(len(take.frames), int)
    for start, stop, target in take.spans[np.argsort(take.spans[:, 0] - take.spans[:, 1], kind="stable")]:
        targets[start:stop] = 1 + (target - 1) * N_PARTS + np.arange(stop - start) * N_PARTS // (stop - start)
    return targets


def _background_cuts(
    takes: list[Take], segmenter: Segmenter, lengths: Array, rng: np.random.Generator
) -> list[Cut]:
    """Stretches outside the events: first those that the search takes for events, and then some at random."""
    mistaken, drawn = [], []
    for take in takes:
        free, proposer = np.append(0, np.cumsum(_targets(take) == 0)), Proposer(segmenter)
        parts = blocks(len(take.frames), 50_000)
        for some in parts:
            for start, stop, *_ in proposer(take.frames[some], some is parts[-1]):
                if free[stop] - free[start] > 0.8 * (stop - start):
                    mistaken.append(Cut(take, start, stop, 0))
        starts = rng.integers(len(take.frames), size=1 + len(take.frames) // int(lengths.mean()))
        stops = np.minimum(starts + rng.choice(lengths, len(starts)), len(take.frames))
        drawn += [
            Cut(take, start, stop, 0)
            for start, stop in zip(starts, stops, strict=True)
            if free[stop] - free[start] == stop - start
        ]
    count = min(_MOST_BACKGROUND_CUTS, max(len(lengths), 20))
    chosen = [mistaken[index] for index in rng.permutation(len(mistaken))[: count // 2]]
    return chosen + [drawn[index] for index in rng.permutation(len(drawn))[: count - len(chosen)]]
