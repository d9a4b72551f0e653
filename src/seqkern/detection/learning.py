"""What an `EventModel` learns: how finely to frame, where events lie, and what each cut is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from seqkern.classifiers.hyperparameters import class_sample
from seqkern.classifiers.kernel_sum import KernelSumSVM
from seqkern.core.records import Array, Recording, Utterance
from seqkern.core.tasks import Classification
from seqkern.core.threads import blocks
from seqkern.corpus.annotations import AnnotatedRecordings
from seqkern.detection.network import fit_network
from seqkern.detection.proposing import Proposer
from seqkern.detection.streams import Resampler
from seqkern.detection.viterbi import N_PARTS, event_graph
from seqkern.embeddings.views import View, Views
from seqkern.features.degradation import LONGEST_SECONDS, degrade
from seqkern.features.levels import rate_for_band
from seqkern.features.standardize import Standardize
from seqkern.io.audio import waveforms
from seqkern.metrics.results import score_row
from seqkern.models.calibration import Calibration

if TYPE_CHECKING:
    from seqkern.detection.event_model import EventModel

FEWEST_EVENTS = 4
# The usual event gets about this many frames, though audio is never framed more coarsely than speech is.
_FRAMES_AN_EVENT, _LONGEST_HOP_SECONDS, _FEWEST_SAMPLES = 16, 0.01, 32
# Together with a chunk, these keep an event's answer within a second of its end.
_LONGEST_REACH_SECONDS, _LAG_SECONDS = 0.25, 0.4
_COPY_WORTH = 0.5
# An event's frames count as about this many independent observations, and priors are divided out in part.
_OBSERVATIONS_AN_EVENT, _PRIOR_POWER = 14, 0.7
_VIEWS: list[View] = ["fisher", "outline", "covariance", "convolutions"]
_MOST_CUTS, _MOST_BACKGROUND_CUTS = 2200, 500


@dataclass(frozen=True)
class Take:
    """A recording, or a degraded copy, as frames. Its `spans` have each event's start, stop and class, from 1."""

    frames: Array
    spans: Array
    name: str
    speaker: str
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


def choose_framing(data: AnnotatedRecordings) -> tuple[int | None, float, int, Standardize | None]:
    """The sample rate, the rate of samples or frames, the hop, and for a series its scaling."""
    usual = np.median([event.end - event.start for events in data.events for event in events])
    if not data.corpus.sample_rate:
        scaling = Standardize().fit(data.corpus.sequences())
        return None, data.frame_rate, max(int(usual * data.frame_rate / _FRAMES_AN_EVENT), 1), scaling
    rate, lowest = data.corpus.sample_rate, int(data.corpus.table["sample_rate"].min())
    if lowest > rate:
        pairs = zip(data.corpus.table["path"], data.events, strict=True)
        cuts = [
            Recording(path, start, min(end, start + 10))
            for path, events in pairs
            for start, end, _ in events[:20]
        ]
        rate = rate_for_band([Utterance(audio=cut) for cut in cuts], rate, lowest)
    longest = _LONGEST_HOP_SECONDS * min(rate, waveforms.DEFAULT_RATE)
    return rate, rate, round(max(min(usual / _FRAMES_AN_EVENT * rate, longest), _FEWEST_SAMPLES)), None


def framed(data: AnnotatedRecordings, model: "EventModel", rng: np.random.Generator) -> list[Take]:
    takes, table = [], data.corpus.table
    speakers = table["speaker"] if table["speaker"].nunique() > 1 else table["name"]
    for row, events in enumerate(data.events):
        versions = _versions(data, row, model, rng)
        times = np.reshape([event[:2] for event in events], (-1, 2)) * model.rate_ / model.hop_
        starts = np.minimum(times[:, 0].round(), len(versions[0]) - 1)
        stops = np.clip(times[:, 1].round(), starts + 1, len(versions[0]))
        spans = np.column_stack(
            [starts, stops, 1 + np.searchsorted(model.classes_, [event.label for event in events])]
        )
        takes += [
            Take(frames, spans.astype(int), table["name"][row], speakers[row], copy)
            for copy, frames in enumerate(versions)
        ]
    return takes


def learn_search(takes: list[Take], model: "EventModel", seed: int | None) -> dict[str, Any]:
    """What a `Proposer` needs."""
    spans = np.vstack([take.spans for take in takes if not take.copy])
    lengths, hop_seconds = spans[:, 1] - spans[:, 0], model.hop_ / model.rate_
    usual, is_audio = float(np.median(lengths)), bool(model.sample_rate_)
    reach = max(min(usual, _LONGEST_REACH_SECONDS / hop_seconds if is_audio else np.inf), 5)
    offsets = np.unique(
        np.round(reach * np.array([-1, -0.65, -0.4, -0.2, -0.08, 0, 0.08, 0.2, 0.4, 0.65, 1])).astype(int)
    )
    shape: dict[str, Any] = {
        "offsets": offsets,
        "levelled": is_audio,
        "n_outputs": 1 + N_PARTS * len(model.classes_),
    }

    sizes = np.array([len(take.frames) for take in takes])
    limits = np.repeat(np.column_stack([sizes.cumsum() - sizes, sizes.cumsum() - 1]), sizes, axis=0)
    targets = np.concatenate(list(map(_targets, takes)))
    worth = np.repeat([_COPY_WORTH if take.copy else 1 for take in takes], sizes)
    network = fit_network(np.vstack([take.frames for take in takes]), limits, targets, worth, shape, seed)
    counts = np.bincount(targets, minlength=shape["n_outputs"]) + 1.0
    counts[0] = min(counts[0], counts[1:].sum())
    gaps = np.concatenate(
        [
            np.append(t.spans[1:, 0], len(t.frames)) - t.spans[:, 1] if len(t.spans) else [len(t.frames)]
            for t in takes
        ]
    )
    return {
        "network": network,
        "graph": event_graph(
            [lengths[spans[:, 2] == target] for target in range(1, 1 + len(model.classes_))], gaps
        ),
        "log_priors": (_PRIOR_POWER * np.log(counts / counts.sum())).astype(np.float32),
        "scale": min(_OBSERVATIONS_AN_EVENT / min(usual, 3 * reach), 1.0),
        "lag": round(_LAG_SECONDS / hop_seconds if is_audio else 3 * usual),
        "margin": max(round(min(usual, reach) / 8), 1),
        "shortest": max(int(np.quantile(lengths, 0.01) / 2), 1),
        "longest": int(4 * lengths.max()),
    }


def learn_labelling(
    takes: list[Take], model: "EventModel", rng: np.random.Generator
) -> tuple[Pipeline | None, dict[str, Any], dict[str, Any]]:
    """The kernels that label a cut, their calibration, and their held-out score on true cuts."""
    records, targets = _examples(takes, model, rng)
    if len(set(targets)) < 2:
        return None, {}, {"scores": [], "protocol": ""}
    views = Views(_VIEWS, n_subspaces=12, n_components=16, n_convolutions=400, random_state=model._seed)
    svm = KernelSumSVM(standardize=["convolutions"], copy_weight=0.3, random_state=model._seed)
    inner = svm.fit_and_study(views.fit_transform(records), targets)["inner"]
    rows, scores = inner["rows"], inner["scores"]
    calibration = Calibration.learn(
        scores, np.searchsorted(svm.classes_, targets[rows]), Classification("accuracy")
    )
    tested = pd.DataFrame(
        {"name": rows, "speaker": [records[row].speaker for row in rows], "label": targets[rows]}
    )
    tested = tested.assign(predicted=svm.classes_[scores.argmax(axis=1)]).query("label > 0")
    record = {
        "scores": [score_row(tested)] if len(tested) else [],
        "protocol": "on true cuts, one speaker or recording out",
    }
    return Pipeline([("embedding", views), ("classifier", svm)]), vars(calibration), record


def _examples(
    takes: list[Take], model: "EventModel", rng: np.random.Generator
) -> tuple[list[Utterance], Array]:
    """Cuts of events and of the background, with their classes."""
    events = [Cut(take, *span) for take in takes if not take.copy for span in take.spans.tolist()]
    events = [
        events[row] for row in class_sample(np.array([cut.target for cut in events]), _MOST_CUTS, model._seed)
    ]
    cuts = [*events, *_background_cuts(takes, model, np.array([cut.stop - cut.start for cut in events]), rng)]
    # A second cut of each event, from its copy and with its ends moved, is more like those that the search makes.
    copies, margin = {take.name: take for take in takes}, model.search_["margin"]
    shifts = rng.normal(0, margin, (len(events), 2)).round().astype(int)
    moved = [
        Cut(copies[cut.take.name], cut.start + first, cut.stop + last, cut.target)
        for cut, (first, last) in zip(events, shifts, strict=True)
    ]
    records = [
        Utterance(model._cut(cut.frames(margin)), speaker=cut.take.speaker, tie=str(number), copy=copy)
        for copy, own in enumerate([cuts, moved])
        for number, cut in enumerate(own)
    ]
    return records, np.array([cut.target for cut in [*cuts, *moved]])


def _versions(
    data: AnnotatedRecordings, row: int, model: "EventModel", rng: np.random.Generator
) -> list[Array]:
    """A recording's frames, and those of its copies."""
    framers = [model._framer() for _ in range(1 + model.n_copies * bool(model.sample_rate_))]
    parts: list[list[Array]] = [[] for _ in framers]

    def add(samples: Array, last: bool) -> None:
        for copy, framer in enumerate(framers):
            if copy and len(samples):
                pieces = np.array_split(samples, -(-len(samples) // round(LONGEST_SECONDS * model.rate_)))
                parts[copy].append(
                    framer(
                        np.concatenate([degrade(piece, round(model.rate_), rng, 0) for piece in pieces]), last
                    )
                )
            else:
                parts[copy].append(framer(samples, last))

    resample = None
    for block, rate in data.blocks(row):
        resample = resample or Resampler(rate, model.rate_)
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
    takes: list[Take], model: "EventModel", lengths: Array, rng: np.random.Generator
) -> list[Cut]:
    """Stretches outside the events: first those that the search takes for events, and then some at random."""
    mistaken, drawn = [], []
    for take in takes:
        free, proposer = np.append(0, np.cumsum(_targets(take) == 0)), Proposer(model.search_)
        parts = blocks(len(take.frames), 50_000)
        for some in parts:
            for start, stop, *_ in proposer(take.frames[some], some is parts[-1]):
                mistaken += [Cut(take, start, stop, 0)] * bool(
                    free[stop] - free[start] > 0.8 * (stop - start)
                )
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
