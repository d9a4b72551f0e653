"""The sounds between pauses: the stretches of a stream of audio that stand out from its background."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from seqkern.core.records import Array
from seqkern.detection.streams import MelFrames, Tape

_HOP_SECONDS, _N_BANDS = 0.01, 8
# In frames. The background is each band's least mean power over `_STEADY`, in a window that ends `_AHEAD` of now.
_STEADY, _AHEAD, _LEAST_BEHIND = 10, 35, 300
# In dB above the background: where a sound reaches, and how high it must peak.
_EDGE_DB, _PEAK_DB = 5.0, 10.0
_FEWEST_FRAMES = 4
# Quiet sounds at a clip's ends, such as a fricative, lie within this many frames of the rest.
MARGIN = 5


class SoundFinder:
    """Gives `(start, stop)` in samples. Sounds less than `pause` seconds apart are one, of `longest` at most."""

    def __init__(self, sample_rate: int, pause: float, longest: float) -> None:
        self.hop = round(_HOP_SECONDS * sample_rate)
        self._framer, self._powers = MelFrames(sample_rate, self.hop, _N_BANDS), Tape()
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
