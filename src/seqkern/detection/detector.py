"""Labelling a stream as it comes, with a model of events or a model of clips."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import doing
from seqkern.core.records import Array, Utterance
from seqkern.core.threads import blocks, thread_map
from seqkern.detection.cuts import Sounds, Windows
from seqkern.detection.streams import Resampler, check_frame_rate, stream_of
from seqkern.io.audio import waveforms
from seqkern.io.limits import MAX_CHANNELS
from seqkern.models.heads import Found
from seqkern.models.model import ClipModel
from seqkern.models.model_files import trained_model

# A chunk is worked through in pieces of this many values, which bounds the memory.
_PIECE = 2**20


class Detector:
    """Finds events in a stream that it is fed in chunks. Their sizes change no result, and memory doesn't grow.

    In audio, each event is given within a second of its end.

    Parameters
    ----------
    model : EventModel, Model, RegressionModel, str or path
        A model of events; or one of clips, which then labels the sounds between pauses.
    sample_rate : int, optional
        The rate of the audio, in Hz. For a series it is the number of frames a second, by default the model's or 1.
    window, hop : float, optional
        For a model of clips: label every stretch of `window` seconds instead, one every `hop`, which is by default
        half a window. Each answer then has every class's probability, or a regression model's numbers.
    reject : float, optional
        For a model of clips: give a `label` of None to what is stranger than all but this share of held-out
        training data. By default, sounds that are very strange are left out.

    Attributes
    ----------
    seconds : float
        How much has been fed.

    Examples
    --------
    >>> detector = seqkern.Detector(seqkern.train(X, y, method="vq"), window=20, hop=20)
    >>> [event["label"] for x in X[:2] for event in detector.feed(x[:20])] + detector.finish()
    ['up', 'down']
    """

    def __init__(
        self,
        model: Any,
        sample_rate: float | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        reject: float | None = None,
    ) -> None:
        self.model = model = trained_model(model)
        if hop is not None and window is None:
            raise SeqkernError("--hop is the step from one window to the next, so it needs --window.")
        if model.sample_rate_ and sample_rate is None:
            raise SeqkernError("Chunks of audio don't say their rate. Pass sample_rate=.")
        if model.sample_rate_:
            given: float = waveforms.checked_rate(sample_rate)
        else:
            check_frame_rate(sample_rate)
            given = sample_rate or (1.0 if isinstance(model, ClipModel) else model.rate_)
        rate = model.sample_rate_ or given
        self._given_rate, self._resample, self._count = given, Resampler(given, rate), 0
        self._is_finished = False
        self._finder: Callable[[Array, bool], list[Found]]
        if not isinstance(model, ClipModel):
            if window is not None or reject is not None:
                raise SeqkernError(
                    "--window and --reject are for a model of clips. This one has learned its own background."
                )
            self._finder = model._finder(rate)
        elif window is not None:
            self._finder = Windows(model, rate, reject, window, window / 2 if hop is None else hop)
        elif model.sample_rate_ and model.head_.gives_labels:
            self._finder = Sounds(model, rate, reject)
        else:
            raise SeqkernError(
                "A model of numbers or of frames has no pauses to go by. Pass --window, or train with --events."
            )

    @property
    def seconds(self) -> float:
        """How much has been fed."""
        return self._count / self._given_rate

    def feed(self, chunk: Any) -> list[Found]:
        """Take the next part of the stream.

        Parameters
        ----------
        chunk : array of shape (n_samples,), (n_samples, n_channels) or (n_frames, n_features)
            Any length will do. Channels are averaged.

        Returns
        -------
        list of dict
            The events that are now over, each with its `start` and `end` in seconds, `label` and `probability`.
        """
        values = self._checked(chunk)
        found = []
        for some in blocks(len(values), max(_PIECE // int(np.prod(values.shape[1:])), 1)):
            self._count += len(values[some])
            found += self._rounded(self._finder(self._resample(values[some], False), False))
        return found

    def finish(self) -> list[Found]:
        """End the stream. The detector can't be fed again.

        Returns
        -------
        list of dict
            The events that were still open.
        """
        found = self._rounded(self._finder(self._resample(self._checked([]), True), True))
        self._is_finished = True
        return found

    def _checked(self, chunk: Any) -> Array:
        if self._is_finished:
            raise SeqkernError("This stream has been finished. Make a new Detector for the next.")
        given = np.asarray(chunk)
        values = given.astype(np.float32, copy=False)
        if given.dtype.kind == "i" and self.model.sample_rate_:
            values /= np.iinfo(given.dtype).max + 1
        too_wide = values.ndim == 2 and values.shape[1] > MAX_CHANNELS and self.model.sample_rate_
        if values.ndim not in (1, 2) or too_wide or not np.isfinite(values).all():
            raise SeqkernError(
                f"A chunk of shape {values.shape} has no row for each moment, or holds NaN or infinity."
            )
        if not self.model.sample_rate_:
            return values[:, None] if values.ndim == 1 else values
        return np.ascontiguousarray(values.mean(axis=1) if values.ndim == 2 else values)

    def _rounded(self, found: list[Found]) -> list[Found]:
        for event in found:
            event |= {"start": round(event["start"], 6), "end": round(min(event["end"], self.seconds), 6)}
        return [event for event in found if event["start"] < event["end"]]


def check_can_detect(model: Any, frame_rate: float | None = None, **settings: Any) -> None:
    """Refuse a model or settings that no detector takes, before any data is read."""
    Detector(model, model.sample_rate_ or frame_rate, **settings)


def followed(
    model: Any, stream: Iterable[tuple[Array, Any]], **settings: Any
) -> Iterator[tuple[Detector, list[Found]]]:
    """A detector, and what it finds in each of a recording's blocks and then at its end."""
    detector = None
    for block, rate in stream:
        detector = detector or Detector(model, rate, **settings)
        yield detector, detector.feed(block)
    if detector:
        yield detector, detector.finish()


def events_in(
    model: Any, records: list[Utterance], frame_rate: float | None, reject: float | None = None
) -> list[list[Found]]:
    """Each recording's events that have a label."""

    def find(record: Utterance) -> list[Found]:
        parts = followed(model, stream_of(record, frame_rate), reject=reject)
        return [event for _, events in parts for event in events if event["label"] is not None]

    found = []
    with doing() as say:
        for events in thread_map(find, records):
            found.append(events)
            say(f"Detecting: {len(found):,} of {len(records):,} recordings")
    return found
