"""Decoded recordings in a temporary file, so that many segments of one compressed file cost one decoding."""

import os
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import IO

import numpy as np

from seqkern.core.records import Array

_MOST_BYTES = 2**31
_SAMPLE_BYTES = 4


class Spill:
    """Mono float32 samples by key. It starts afresh once it is full, and in a forked process."""

    _file: IO[bytes] | None
    _places: dict[Hashable, tuple[int, int]]

    def __init__(self) -> None:
        self._forget()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def between(self, key: Hashable, decode: Callable[[], Iterable[Array]], first: int, last: int) -> Array:
        """The samples from `first` up to `last`, or as many as there are, of those that `decode` gives."""
        with self._lock:
            if self._file is None or (key not in self._places and self._file.seek(0, 2) > _MOST_BYTES):
                if self._file:
                    self._file.close()
                self._file, self._places = tempfile.TemporaryFile(buffering=0), {}  # noqa: SIM115
            if key not in self._places:
                offset = self._file.seek(0, os.SEEK_END)
                for block in decode():
                    block.tofile(self._file)
                self._places[key] = offset, (self._file.tell() - offset) // _SAMPLE_BYTES
            offset, length = self._places[key]
            self._file.seek(offset + min(first, length) * _SAMPLE_BYTES)
            return np.fromfile(self._file, np.float32, max(min(last, length) - first, 0))

    def _forget(self) -> None:
        self._lock, self._file, self._places = threading.Lock(), None, {}
