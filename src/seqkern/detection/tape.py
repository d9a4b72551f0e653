"""The part of a stream that is still needed."""

import numpy as np

from seqkern.core.records import Array


class Tape:
    """Rows that are addressed by their place in the whole stream. Those before `first` have been let go."""

    def __init__(self) -> None:
        self.first, self.rows = 0, np.empty(0, np.float32)

    @property
    def end(self) -> int:
        return self.first + len(self.rows)

    def append(self, rows: Array) -> None:
        if len(rows):
            self.rows = np.concatenate([self.rows, rows]) if len(self.rows) else np.array(rows)

    def between(self, start: int, stop: int) -> Array:
        """The rows from `start` up to `stop`, as far as the stream has them."""
        return self.rows[max(start - self.first, 0) : max(stop - self.first, 0)]

    def forget_before(self, place: int) -> None:
        count = min(max(place - self.first, 0), len(self.rows))
        self.first, self.rows = self.first + count, self.rows[count:]
