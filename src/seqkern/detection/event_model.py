"""A model that finds and labels events: a segmenter that cuts a stream, and a method that labels each cut."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.core.parameters import Count, Positive, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, Utterance, column_names, records_of
from seqkern.corpus.corpus import Corpus
from seqkern.detection.detector import events_in
from seqkern.detection.examples import choose_framing, labelled_cuts, learn_segmenter, takes_of
from seqkern.detection.segmenters import Proposal, Proposer
from seqkern.detection.streams import StreamFraming, stream_of
from seqkern.engine.outcomes import widened
from seqkern.io.audio import waveforms
from seqkern.io.rows import EVENTS
from seqkern.methods.adapters import scores_of
from seqkern.methods.catalogue import Step
from seqkern.metrics.classes import class_columns, class_row
from seqkern.models.calibration import Calibration
from seqkern.models.descriptions import held_out_protocol
from seqkern.models.heads import Found
from seqkern.models.model import TrainedModel, fit_steps

# `auto` for cuts, which are many and short: fewer and smaller kernels.
CUT_KERNELS = [
    Step(name="embedding", use="Views").changed(
        {
            "views": ["fisher", "outline", "covariance", "convolutions"],
            "n_subspaces": 12,
            "n_components": 16,
            "n_convolutions": 400,
        }
    ),
    Step(name="classifier", use="KernelSumSVM").changed(
        {"standardize": ["convolutions"], "copy_weight": 0.3}
    ),
]
_FEWEST_EVENTS = 4


@with_init
class EventModel(TrainedModel):
    """Finds and labels events in long recordings, or in long series of frames.

    Get one from `train` with ``events=True``, and use it with `detect` or `Detector`. A perceptron says which part
    of which event each frame lies in, and Viterbi's search, with durations from the training data, cuts the stream
    into events, which may touch. A method for clips then labels each cut, or drops it as background.

    Parameters
    ----------
    steps : list of dict, optional
        The method that labels a cut's frames. Each step has a `name`, the estimator to `use`, and optionally its
        `params`. By default it is a small sum of `auto`'s kernels.
    n_copies : int, default=1
        For audio, how many degraded copies of each recording it trains on as well, to hold up under noise.
    sample_rate : int, optional
        The rate at which audio is analysed, in Hz. By default the training data settles it.
    frame_rate : float, optional
        For a series, the frames a second. By default, times count frames.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The events' labels.
    sample_rate_ : int or None
        The rate at which audio is analysed; None for a model of frames.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` on true cuts.

    Examples
    --------
    >>> seqkern.EventModel(n_copies=0)
    EventModel(n_copies=0)
    """

    steps: Sequence[dict[str, Any] | Step] | None = None
    _: KW_ONLY
    n_copies: Whole = 1
    sample_rate: Count | None = None
    frame_rate: Positive | None = None
    random_state: Seed = 0

    @property
    def rate_(self) -> float:
        """Samples or frames a second. For a series whose times count frames, it is 1."""
        return self.framing_.rate

    @property
    def hop_(self) -> int:
        """How many of those lie between one step of the search and the next."""
        return self.framing_.hop

    def fit(self, X: Corpus | Sequences, y: Any = None) -> Self:
        """Learn from annotated recordings, in which all unlabelled time is background.

        Parameters
        ----------
        X : Corpus or list of Utterance
            The recordings, as `train` reads them.
        y : list, optional
            Each recording's events, in order of time. A corpus brings its own.

        Returns
        -------
        self
        """
        check_parameters(self)
        if y is None and not (isinstance(X, Corpus) and EVENTS in X.table):
            raise SeqkernError(
                "A model of events needs annotated recordings. Get one from `train` with --events."
            )
        records, events = (X.utterances(), X.labels) if isinstance(X, Corpus) else (records_of(X), y)
        if sum(map(len, events)) < _FEWEST_EVENTS:
            source = X.title if isinstance(X, Corpus) else "A fold's training side"
            raise SeqkernError(
                f"{source} has too few events to learn from. It takes {_FEWEST_EVENTS} or more."
            )
        self.classes_ = np.unique([event.label for own in events for event in own])
        self.columns_, self.pipeline_, self.about_ = column_names(records), None, {}
        if isinstance(X, Corpus):
            self._record(X)
        is_audio = records[0].audio is not None
        if not is_audio and (self.sample_rate or self.n_copies > 1):
            raise SeqkernError("The settings sample_rate and n_copies are for audio, and these are series.")
        rate = (
            self.sample_rate or waveforms.analysis_rate(waveforms.lowest_rate(records)) if is_audio else None
        )
        self.framing_: StreamFraming = choose_framing(records, events, rate, self.frame_rate)
        self.sample_rate_ = self.framing_.sample_rate
        self._learn(records, events)
        return self

    def _learn(self, records: list[Utterance], events: Array) -> None:
        rng = np.random.default_rng(self._seed)
        takes = takes_of(records, events, self.classes_, self.framing_, self.n_copies, rng)
        self.segmenter_ = learn_segmenter(takes, self.framing_, len(self.classes_), self._seed)
        cuts, targets = labelled_cuts(takes, self.framing_, self.segmenter_, self._seed, rng)
        classes, self.calibration_ = np.unique(targets), Calibration([1.0, 1.0], [1.0, 1.0])
        if len(classes) < 2:
            return
        fitted = fit_steps(self.steps or CUT_KERNELS, cuts, targets, None, self._seed)
        self.pipeline_ = fitted.pipeline
        if held_out := fitted.held_out:
            originals = np.array([not cuts[row].copy for row in held_out.rows], bool)
            rows, scores = (
                held_out.rows[originals],
                widened(held_out.scores[originals], held_out.classes, classes),
            )
            self.calibration_ = Calibration.learn(
                scores, class_columns(targets[rows], classes), balanced=False
            )
            tested = pd.DataFrame({"name": rows, "speaker": [cuts[row].speaker for row in rows]})
            tested = tested.assign(label=targets[rows], predicted=classes[scores.argmax(axis=1)]).query(
                "label > 0"
            )
            by_speaker = len({record.speaker for record in records}) > 1
            units = (self.about_.get("unit", "speaker") if by_speaker else "recording", "event")
            protocol = held_out_protocol(cuts, targets, self.pipeline_[-1], len(rows), units)
            self.about_ |= {
                "scores": [class_row(tested)] if len(tested) else [],
                "protocol": f"on true cuts, {protocol}",
            }

    def _purpose(self) -> list[str]:
        classes = count_of(len(self.classes_), "class", "classes")
        return [f"Finds events of {classes}: {some(self.classes_.tolist(), 30)}"]

    def _scores(self, X: Sequences) -> list[list[Found]]:
        return events_in(self, records_of(X), self.frame_rate)

    def _finder(self, rate: float) -> Callable[[Array, bool], list[Found]]:
        """What takes a stream's blocks, and whether each is the last, and gives the events that have ended."""
        framer, proposer, step = self.framing_.framer(), Proposer(self.segmenter_), self.hop_ / rate

        def find(values: Array, last: bool) -> list[Found]:
            proposals = proposer(framer(values, last), last)
            return [
                {"start": each.start * step, "end": each.stop * step}
                | {"label": str(self.classes_[best - 1]), "probability": round(float(shares[best]), 4)}
                for each, shares in zip(
                    proposals, self._probabilities(proposals) if proposals else [], strict=True
                )
                if (best := shares.argmax())
            ]

        return find

    def _probabilities(self, proposals: list[Proposal]) -> Array:
        """For each, that of the background and then those of the classes. The perceptron and the method both vote."""
        shares = np.full((len(proposals), 1 + len(self.classes_)), 1e-9)
        if self.pipeline_ is not None:
            scores = scores_of(self.pipeline_, [self.framing_.cut(proposal.frames) for proposal in proposals])
            shares[:, self.pipeline_[-1].classes_] += self.calibration_.probabilities(scores)
        return softmax(np.log(shares) + [proposal.evidence for proposal in proposals], axis=1)


class ChanceEvents(EventModel):
    """The score to beat in detection: the commonest event, at its usual length and as often as training had any.

    It never looks at the stream. Where events are dense and the tolerance is wide, that is right fairly often.

    Parameters
    ----------
    sample_rate : int, optional
        The rate at which audio is read, in Hz. By default the training data settles it.
    frame_rate : float, optional
        For a series, the frames a second. By default, times count frames.

    Examples
    --------
    >>> seqkern.ChanceEvents(frame_rate=50)
    ChanceEvents(frame_rate=50)
    """

    random_state = None

    def __init__(self, *, sample_rate: Count | None = None, frame_rate: Positive | None = None) -> None:
        self.sample_rate = sample_rate
        self.frame_rate = frame_rate

    def _learn(self, records: list[Utterance], events: Array) -> None:
        every = [event for own in events for event in own]
        [(self.label_, count)] = Counter(event.label for event in every).most_common(1)
        streams = (stream_of(record, self.frame_rate) for record in records)
        self.period_ = sum(len(block) / rate for stream in streams for block, rate in stream) / len(every)
        self.length_ = min(float(np.median([event.end - event.start for event in every])), self.period_)
        self.share_ = round(count / len(every), 4)

    def _finder(self, rate: float) -> Callable[[Array, bool], list[Found]]:
        n_values = n_given = 0

        def find(values: Array, last: bool) -> list[Found]:
            nonlocal n_values, n_given
            n_values += len(values)
            first, n_given = n_given, int((n_values / rate - self.length_) // self.period_) + 1
            return [
                {
                    "start": start,
                    "end": start + self.length_,
                    "label": self.label_,
                    "probability": self.share_,
                }
                for start in (self.period_ * np.arange(first, n_given)).tolist()
            ]

        return find
