"""The stretches of a stream of frames that may be events."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from seqkern.core.records import Array
from seqkern.detection.network import CHUNK, log_posteriors
from seqkern.detection.streams import Tape
from seqkern.detection.viterbi import BACKGROUND, INSIDE, N_PARTS, Decoder
from seqkern.features.spectra import POWER_FLOOR

_SILENCE = np.log(POWER_FLOOR) + 1


class Proposal(NamedTuple):
    """The frames from `start` up to `stop`, with a margin of `frames` around them.

    `evidence` is the network's mean log-probability for the background and for each class.
    """

    start: int
    stop: int
    frames: Array
    evidence: Array


class Proposer:
    """`search` has the `network`, the `graph`, and in frames the `lag`, `margin`, `shortest` and `longest`."""

    def __init__(self, search: dict[str, Any]) -> None:
        self._search, self._decoder = search, Decoder(search["graph"], search["lag"])
        self._frames, self._evidence = Tape(), Tape()
        self._start: int | None = None

    def __call__(self, frames: Array, last: bool) -> list[Proposal]:
        search, tape = self._search, self._frames
        tape.append(frames)
        reach = int(search["network"]["offsets"].max())
        done = self._evidence.end
        decided = self._decoder.decided
        ready = tape.end if last else (tape.end - reach) // CHUNK * CHUNK
        if ready <= done and not (last and tape.end):
            return []
        codes = self._decoder(self._scores(np.arange(done, ready) - tape.first), last)
        proposals = [
            Proposal(
                start,
                stop,
                tape.between(start - search["margin"], stop + search["margin"]),
                self._evidence.between(start, stop).mean(axis=0),
            )
            for start, stop in self._stretches(codes, decided, last)
            if stop - start >= search["shortest"]
        ]
        needed = self._decoder.decided if self._start is None else self._start
        tape.forget_before(min(needed - search["margin"], ready - reach))
        self._evidence.forget_before(needed)
        return proposals

    def _scores(self, rows: Array) -> Array:
        network, frames = self._search["network"], self._frames.rows
        if len(rows) == 0:
            return np.empty((0, network["n_outputs"]), np.float32)
        scores = log_posteriors(network, frames, rows, np.tile([0, len(frames) - 1], (len(rows), 1)))
        if network["levelled"]:
            scores[frames[rows].max(axis=1) < _SILENCE] = np.where(np.arange(scores.shape[1]), -30, 0)
        by_class = logsumexp(scores[:, 1:].reshape(len(rows), -1, N_PARTS), axis=2)
        self._evidence.append(np.column_stack([scores[:, 0], by_class]))
        return self._search["scale"] * (scores - self._search["log_priors"])

    def _stretches(self, codes: Array, first: int, last: bool) -> list[tuple[int, int]]:
        """Those that the codes of the frames from `first` on bring to an end."""
        stretches = []
        for frame, code in enumerate([*codes.tolist(), *[BACKGROUND] * last], first):
            if self._start is not None and (code != INSIDE or frame - self._start >= self._search["longest"]):
                stretches.append((self._start, frame))
                self._start = None
            if self._start is None and code != BACKGROUND:
                self._start = frame
        return stretches
