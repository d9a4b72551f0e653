"""The first step of every method."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from seqkern.errors import SeqkernError
from seqkern.features.mfcc import MFCC
from seqkern.sequences import Sequences, Utterance, Waveform, frame_arrays, take

_SHORTEST_AUDIO_SECONDS = 0.05


class FrontEnd(MFCC):
    """`MFCC` for waveforms; ready-made `(n_frames, n_features)` arrays pass untouched.

    It always returns `Utterance` records. They keep their audio, so that later steps can analyse it again.
    """

    def fit(self, X: Sequences, y: Any = None) -> Self:
        super().fit(X, y)
        lengths = [len(record.data) for record in records_of(X) if _ndim(record.data) == 1]
        if lengths and max(lengths) < _SHORTEST_AUDIO_SECONDS * self.sample_rate:
            raise SeqkernError(
                f"One-dimensional arrays are taken for waveforms, but the longest has {max(lengths)} values: too "
                f"short for audio at {self.sample_rate} Hz. For a series with one feature, use x.reshape(-1, 1)."
            )
        return self

    def transform(self, X: Sequences) -> list[Utterance]:
        records = [self._with_audio(record) for record in records_of(X)]
        if sounds := [index for index, record in enumerate(records) if record.data is None]:
            for index, analysed in zip(sounds, super().transform(take(records, sounds)), strict=True):
                records[index] = analysed
        if len(sounds) < len(records) or not records:
            frame_arrays(records)
        return records

    def _with_audio(self, record: Utterance) -> Utterance:
        """Move a waveform from `data` to `audio`."""
        if _ndim(record.data) != 1:
            return record
        return replace(record, data=None, audio=Waveform(np.asarray(record.data), self.sample_rate))


def records_of(X: Sequences) -> list[Utterance]:
    return [item if isinstance(item, Utterance) else Utterance(item) for item in X]


def _ndim(data: Any) -> int:
    try:
        return np.ndim(data)
    except ValueError as error:
        raise SeqkernError("A sequence is not a rectangular array of numbers.") from error
