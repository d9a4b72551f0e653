"""Where sounds lie in a stream: by what a segmenter has learned, or else by the pauses between them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.special import logsumexp

from seqkern.core.records import Array
from seqkern.detection.network import CHUNK, Network, log_posteriors
from seqkern.detection.streams import MelFrames, StreamBuffer
from seqkern.detection.viterbi import BACKGROUND, INSIDE, N_PARTS, Decoder, Graph
from seqkern.features.spectra import POWER_FLOOR
from seqkern.io.container import storable

_SILENCE = np.log(POWER_FLOOR) + 1

_HOP_SECONDS, _N_BANDS = 0.01, 8
# In frames. The background is each band's least mean power over `_STEADY`, in a window that ends `_AHEAD` of now.
_STEADY, _AHEAD, _LEAST_BEHIND = 10, 35, 300
# In dB above the background: where a sound reaches, and how high it must peak.
_EDGE_DB, _PEAK_DB = 5.0, 10.0
_FEWEST_FRAMES = 4
# Quiet sounds at a clip's ends, such as a fricative, lie within this many frames of the rest.
MARGIN = 5


class Proposal(NamedTuple):
    """The frames from `start` up to `stop`, with a margin of `frames` around them.

    `evidence` is the network's mean log-probability for the background and for each class.
    """

    start: int
    stop: int
    frames: Array
    evidence: Array


@storable
@dataclass(frozen=True, eq=False)
class Segmenter:
    """What was learned of where events lie. The network's log-posteriors, less `log_priors`, count `scale` times.

    The rest is in frames: how long the search waits, how much is added to a cut, and the limits on its length.
    """

    network: Network
    graph: Graph
    log_priors: Array
    scale: float
    lag: int
    margin: int
    shortest: int
    longest: int


class Proposer:
    """A segmenter at work on one stream of frames."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter, self._decoder = segmenter, Decoder(segmenter.graph, segmenter.lag)
        self._frames, self._evidence = StreamBuffer(), StreamBuffer()
        self._start: int | None = None

    def __call__(self, frames: Array, last: bool) -> list[Proposal]:
        segmenter, buffer = self._segmenter, self._frames
        buffer.append(frames)
        reach = int(segmenter.network.offsets.max())
        done = self._evidence.end
        decided = self._decoder.decided
        ready = buffer.end if last else (buffer.end - reach) // CHUNK * CHUNK
        if ready <= done and not (last and buffer.end):
            return []
        codes = self._decoder(self._scores(np.arange(done, ready) - buffer.first), last)
        proposals = [
            Proposal(
                start,
                stop,
                buffer.between(start - segmenter.margin, stop + segmenter.margin),
                self._evidence.between(start, stop).mean(axis=0),
            )
            for start, stop in self._stretches(codes, decided, last)
            if stop - start >= segmenter.shortest
        ]
        needed = self._decoder.decided if self._start is None else self._start
        buffer.forget_before(min(needed - segmenter.margin, ready - reach))
        self._evidence.forget_before(needed)
        return proposals

    def _scores(self, rows: Array) -> Array:
        network, frames = self._segmenter.network, self._frames.rows
        if len(rows) == 0:
            return np.empty((0, network.n_outputs), np.float32)
        scores = log_posteriors(network, frames, rows, np.tile([0, len(frames) - 1], (len(rows), 1)))
        if network.levelled:
            scores[frames[rows].max(axis=1) < _SILENCE] = np.where(np.arange(scores.shape[1]), -30, 0)
        by_class = logsumexp(scores[:, 1:].reshape(len(rows), -1, N_PARTS), axis=2)
        self._evidence.append(np.column_stack([scores[:, 0], by_class]))
        return self._segmenter.scale * (scores - self._segmenter.log_priors)

    def _stretches(self, codes: Array, first: int, last: bool) -> list[tuple[int, int]]:
        """Those that the codes of the frames from `first` on bring to an end."""
        stretches = []
        for frame, code in enumerate([*codes.tolist(), BACKGROUND] if last else codes.tolist(), first):
            if self._start is not None and (code != INSIDE or frame - self._start >= self._segmenter.longest):
                stretches.append((self._start, frame))
                self._start = None
            if self._start is None and code != BACKGROUND:
                self._start = frame
        return stretches


class SoundFinder:
    """Gives `(start, stop)` in samples. Sounds less than `pause` seconds apart are one, of `longest` at most."""

    def __init__(self, sample_rate: int, pause: float, longest: float) -> None:
        self.hop = round(_HOP_SECONDS * sample_rate)
        self._framer, self._powers = MelFrames(sample_rate, self.hop, _N_BANDS), StreamBuffer()
        self._pause, self._longest = round(pause / _HOP_SECONDS), round(longest / _HOP_SECONDS)
        self._behind, self._judged = max(_LEAST_BEHIND, self._longest), 0
        self._start: int | None = None
        self._stop, self._peak, self._count = 0, 0.0, 0

    @property
    def earliest(self) -> int:
        """No sound that is still to come, with its margin, starts before this sample."""
        return ((self._judged if self._start is None else self._start) - MARGIN) * self.hop

    def __call__(self, samples: Array, last: bool) -> list[tuple[int, int]]:
        self._powers.append(np.exp(self._framer(samples, last)))
        ready = self._powers.end - (0 if last else _AHEAD + _STEADY)
        sounds: list[tuple[int, int]] = []
        if ready > self._judged:
            heights = self._heights(ready)
            for place in np.flatnonzero(heights > _EDGE_DB).tolist():
                frame = self._judged + place
                if self._start is not None and (
                    frame - self._stop >= self._pause or frame - self._start >= self._longest
                ):
                    sounds += self._close()
                if self._start is None:
                    self._start, self._peak, self._count = frame, 0.0, 0
                self._stop = frame + 1
                self._peak = max(self._peak, heights[place])
                self._count += 1
            self._judged = ready
            self._powers.forget_before(ready - self._behind)
        if self._start is not None and (last or self._judged - self._stop >= self._pause):
            sounds += self._close()
        return sounds

    def _heights(self, ready: int) -> Array:
        """How far each new frame lies above the background, in dB."""
        powers, first = self._powers.rows, self._powers.first
        padded = np.pad(powers, ((0, _STEADY - 1), (0, 0)), mode="reflect" if len(powers) > 1 else "edge")
        means = sum(padded[step : step + len(powers)] for step in range(_STEADY)) / _STEADY
        size = self._behind + _AHEAD + 1
        floors = minimum_filter1d(means, size, axis=0, mode="nearest", origin=self._behind - size // 2)
        new = slice(self._judged - first, ready - first)
        return 10 * np.log10((powers[new] / floors[new]).mean(axis=1))

    def _close(self) -> list[tuple[int, int]]:
        start, self._start = self._start or 0, None
        stands_out = self._peak > _PEAK_DB and self._count >= _FEWEST_FRAMES
        return [(start * self.hop, self._stop * self.hop)] if stands_out else []
