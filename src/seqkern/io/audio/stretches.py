"""Measuring audio: the digest, length and sketch of each stretch that is wanted, in one pass over a file."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Utterance
from seqkern.io import limits, sketches
from seqkern.io.audio import waveforms
from seqkern.io.audio.decoders import opened
from seqkern.io.rows import DIGEST_LENGTH, SKETCH, Row

SILENT = "silent."
# Times are often rounded, so a segment or an event may end this long after its recording does.
OVERHANG_SECONDS = 0.05


@dataclass
class _Stretch:
    """A running hash and range of the samples of one stretch of a recording."""

    sample_rate: int
    content: Any = field(default_factory=hashlib.sha256)
    length: int = 0
    low: float = math.inf
    high: float = -math.inf
    opening: list[Array] = field(default_factory=list)
    spectral: Row = field(default_factory=dict)

    def add(self, samples: Array) -> None:
        if (room := sketches.SKETCH_SECONDS * self.sample_rate - self.length) > 0:
            self.opening.append(samples[:room])
        self.content.update(samples.astype("<f4", copy=False))
        self.length += len(samples)
        self.low, self.high = np.minimum(self.low, samples.min()), np.maximum(self.high, samples.max())

    def sketch(self) -> None:
        """Sum up the opening, and let go of its samples."""
        if self.opening and not self.fault:
            sketch = sketches.sound_sketch(np.concatenate(self.opening), self.sample_rate)
            self.spectral = {SKETCH: sketches.as_text(sketch)}
        self.opening = []

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"%d" % self.sample_rate + self.content.digest()).hexdigest()[:DIGEST_LENGTH]

    @property
    def fault(self) -> str | None:
        if self.length == 0:
            return "empty."
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            return "holds NaN or infinity."
        return SILENT if self.low == self.high else None

    def measures(self, whole: Self) -> Row:
        """The stretch's measured columns, as a part of the `whole` recording."""
        self.sketch()
        return self.spectral | {
            "digest": self.digest,
            "file_digest": whole.digest,
            "sample_rate": self.sample_rate,
            "duration": self.length / self.sample_rate,
            "_fault": self.fault,
            "_n_features": 0,
        }


def measure_waveform(record: Utterance) -> Row:
    try:
        sound = waveforms.sound_of(record)
    except SeqkernError as error:
        return {"_fault": str(error)}
    given = np.asarray(record.audio.samples).dtype  # type: ignore[union-attr]
    stretch = _Stretch(sound.sample_rate)
    stretch.add(sound.samples / np.float32(np.iinfo(given).max + 1) if given.kind == "i" else sound.samples)
    return stretch.measures(stretch)


def measure_recording(path: str, channel: int | None, rows: list[Row]) -> None:
    """Measure the rows that name this file, or this channel of it."""
    with opened(path) as source:
        rate = source.rate
        _check_hours(source.seconds or 0)
        # A stated length settles a refusal at once, but only an exact one can refuse a segment's times.
        placed = _placed(rows, rate, source.seconds if source.between else None, source.seconds or 0)
        if not placed:
            return
        whole = _Stretch(rate)
        stretches = {span: _Stretch(rate) for _, span in placed} | {(0, waveforms.OPEN_END): whole}
        for samples in waveforms.mono_blocks(path, source, channel):
            position = whole.length
            for (first, last), stretch in stretches.items():
                if max(first, position) < min(last, position + len(samples)):
                    stretch.add(samples[max(first - position, 0) : last - position])
                    if last <= position + len(samples):
                        stretch.sketch()
            _check_hours(whole.length / rate)
            if len(stretches) == 1:
                waveforms.check_length(whole.length, rate)
    seconds = whole.length / rate
    for row, span in _placed([row for row, _ in placed], rate, seconds, seconds):
        row.update(stretches[span].measures(whole), _comment=source.comment)
        if row.get("end", 0) > seconds + OVERHANG_SECONDS:
            row["end"] = seconds


def _check_hours(seconds: float) -> None:
    if seconds > limits.MAX_RECORDING_HOURS * 3600:
        raise SeqkernError(f"longer than the limit of {limits.MAX_RECORDING_HOURS} hours.")


def _placed(
    rows: list[Row], rate: int, seconds: float | None, at_least: float
) -> list[tuple[Row, tuple[int, int]]]:
    """The rows whose times make sense in a recording of `seconds`, with their samples. The rest get a fault."""
    placed = []
    for row in rows:
        try:
            _check_times(row, math.inf if seconds is None else seconds)
            waveforms.check_length(
                (min(row.get("end", math.inf), at_least) - row.get("start", 0)) * rate, rate
            )
            placed.append((row, waveforms.span(row.get("start"), row.get("end"), rate)))
        except SeqkernError as error:
            row["_fault"] = str(error)
    return placed


def _check_times(row: Row, seconds: float) -> None:
    start, end = row.get("start", 0.0), row.get("end", seconds)
    if start < 0 or ("end" in row and end <= start):
        raise SeqkernError("a segment must start at 0 or later, and end after it starts.")
    if start > seconds or end > seconds + row.get("_overhang", OVERHANG_SECONDS):
        raise SeqkernError(f"the recording ends at {seconds:.3f} s.")
    if not start <= row.get("vowel_onset", start) <= end:
        raise SeqkernError("its vowel onset lies outside it. Times are seconds from the recording's start.")
