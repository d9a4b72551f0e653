"""Labelling a stream as it comes, with a model of events or a model of clips."""

from pathlib import Path
from typing import Any

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.core.threads import blocks
from seqkern.detection.clips import Found, Sounds, Windows
from seqkern.detection.event_model import EventModel
from seqkern.detection.proposing import Proposer
from seqkern.detection.streams import Resampler, check_frame_rate
from seqkern.io.audio import waveforms
from seqkern.io.limits import MAX_CHANNELS
from seqkern.models.model import TrainedMethod
from seqkern.models.model_files import load_model
from seqkern.models.regressor import RegressionModel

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
        self.model = model = load_model(model) if isinstance(model, str | Path) else model
        if not isinstance(model, EventModel | TrainedMethod) or not hasattr(model, "about_"):
            raise SeqkernError("Detecting needs a model from `seqkern train` or `seqkern.train`.")
        if hop is not None and window is None:
            raise SeqkernError("--hop is the step from one window to the next, so it needs --window.")
        if model.sample_rate_ and sample_rate is None:
            raise SeqkernError("Chunks of audio don't say their rate. Pass sample_rate=.")
        if model.sample_rate_:
            given: float = waveforms.checked_rate(sample_rate)
        else:
            check_frame_rate(sample_rate)
            given = sample_rate or getattr(model, "rate_", 1.0)
        rate = model.sample_rate_ or given
        self._given_rate, self._resample, self._count = given, Resampler(given, rate), 0
        self._finder: Any
        if isinstance(model, EventModel):
            if window is not None or reject is not None:
                raise SeqkernError(
                    "--window and --reject are for a model of clips. This one has learned its own background."
                )
            self._finder = _Events(model, rate)
        elif window is not None:
            self._finder = Windows(model, rate, reject, window, window / 2 if hop is None else hop)
        elif model.sample_rate_ and not isinstance(model, RegressionModel):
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
        self._finder = None
        return found

    def _checked(self, chunk: Any) -> Array:
        if self._finder is None:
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


class _Events:
    def __init__(self, model: EventModel, rate: float) -> None:
        self._model, self._step = model, model.hop_ / rate
        self._framer, self._proposer = model._framer(), Proposer(model.search_)

    def __call__(self, values: Array, last: bool) -> list[Found]:
        if not (proposals := self._proposer(self._framer(values, last), last)):
            return []
        return [
            {"start": each.start * self._step, "end": each.stop * self._step}
            | {"label": str(self._model.classes_[best - 1]), "probability": round(float(shares[best]), 4)}
            for each, shares in zip(proposals, self._model._probabilities(proposals), strict=True)
            if (best := shares.argmax())
        ]
