"""A model of clips on a stream: it labels the sounds between pauses, or every window."""

from collections.abc import Iterator

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Frames, Waveform
from seqkern.core.threads import blocks
from seqkern.detection.segmenters import MARGIN, SoundFinder
from seqkern.detection.streams import StreamBuffer
from seqkern.io.audio import waveforms
from seqkern.io.limits import MAX_SAMPLES
from seqkern.models.heads import Assessment, Found
from seqkern.models.model import ClipModel

COLUMNS = ["path", "start", "end", "label", "probability"]

# Clips are labelled in batches, which bounds the memory.
_CLIPS_A_BATCH, _VALUES_A_BATCH = 256, 2**22
# A model of clips drops the sounds that are stranger than all but this share of its training data.
_USUAL_REJECT = 0.01


class _Clips:
    """What cuts clips from a stream and has a model of clips answer for them."""

    def __init__(self, model: ClipModel, rate: float, reject: float | None) -> None:
        self._model, self._rate, self._reject, self._buffer = model, rate, reject, StreamBuffer()

    def _answers(
        self, spans: list[tuple[int, int]], margin: int = 0
    ) -> Iterator[tuple[Found, Assessment, Found]]:
        """For each span: its times, its assessment, and its answer with every probability or number."""
        longest = max((stop - start for start, stop in spans), default=1)
        for some in blocks(len(spans), int(np.clip(_VALUES_A_BATCH // longest, 1, _CLIPS_A_BATCH))):
            clips = [
                self._clip(self._buffer.between(start - margin, stop + margin)) for start, stop in spans[some]
            ]
            made = self._model.assess(clips)
            answers = self._model.head_.windows(made, self._reject, COLUMNS)
            for row, ((start, stop), answer) in enumerate(zip(spans[some], answers, strict=True)):
                yield {"start": start / self._rate, "end": stop / self._rate}, made[row : row + 1], answer

    def _clip(self, values: Array) -> Waveform | Frames:
        if not self._model.sample_rate_:
            return Frames(values)
        rate = self._model.sample_rate_
        return (
            Waveform(values, rate)
            if np.ptp(values)
            else waveforms.dither(max(len(values), 2) / rate, rate, 0)
        )


class Sounds(_Clips):
    def __init__(self, model: ClipModel, rate: float, reject: float | None) -> None:
        super().__init__(model, rate, reject)
        _, usual, longest = model.about_.get("seconds", [0, 1, 10])
        # A word has gaps before its stops, and a sentence has longer ones.
        self._sounds = SoundFinder(
            round(rate), float(np.clip(usual / 4, 0.18, 0.45)), min(2 * longest + 0.5, 120)
        )

    def __call__(self, samples: Array, last: bool) -> list[Found]:
        self._buffer.append(samples)
        found, keeps_all = [], self._reject or self._model.head_.withholds
        for times, made, answer in self._answers(self._sounds(samples, last), MARGIN * self._sounds.hop):
            if keeps_all or not (made.unfamiliar[0] or made.strangeness[0] > 1 - _USUAL_REJECT):
                found.append(times | {"label": answer["label"], "probability": answer["probability"]})
        self._buffer.forget_before(self._sounds.earliest)
        return found


class Windows(_Clips):
    def __init__(
        self, model: ClipModel, rate: float, reject: float | None, window: float, hop: float
    ) -> None:
        super().__init__(model, rate, reject)
        if not (1 <= window * rate <= MAX_SAMPLES and 0.5 <= hop * rate < np.inf):
            raise SeqkernError(
                f"--window {window:g} and --hop {hop:g} must be at least one sample or frame long, and an hour at most."
            )
        self._window, self._hop, self._next = round(window * rate), max(round(hop * rate), 1), 0

    def __call__(self, values: Array, last: bool) -> list[Found]:
        self._buffer.append(values)
        end, done = self._buffer.end, self._next
        spans = [(start, start + self._window) for start in range(done, end - self._window + 1, self._hop)]
        self._next += len(spans) * self._hop
        if last and not self._next and end:  # A stream that is shorter than a window still gets an answer.
            spans = [(0, end)]
        found = [times | answer for times, _, answer in self._answers(spans)]
        self._buffer.forget_before(self._next)
        return found
