"""Measuring sequences, in files or in memory: their digests, durations and rates, or why they can't be used."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Frames, Recording, Utterance
from seqkern.core.threads import blocks, thread_map
from seqkern.io import audio, limits
from seqkern.io.frame_files import is_frames, open_frames
from seqkern.io.truncation import is_cut_short

# Column to value. Only `path` is always there; `start`, `end`, `vowel_onset` and `item` are numbers.
Row: TypeAlias = dict[str, Any]

# The demo synthesiser writes this into each file's comment, so that copies stay marked.
SYNTHETIC_COMMENT = "Synthetic speech made by seqkern"
# Times are often rounded, so a segment may end this long after its recording does.
_OVERHANG_SECONDS = 0.05
_FILES_A_BLOCK = 16
_DIGEST_LENGTH = 32
_UNKNOWN_LENGTH = 2**63 - 1


def measure_files(rows: list[Row]) -> None:
    """Add the measured columns and `_n_features` (0 for audio) to each row, or else its `_fault`."""
    by_file = defaultdict(list)
    for row in rows:
        by_file[row["path"]].append(row)
    files = list(by_file.items())

    def scan_block(block: slice) -> None:
        for path, own in files[block]:
            _scan_file(path, own)

    list(thread_map(scan_block, blocks(len(files), _FILES_A_BLOCK)))


def measure_records(records: list[Utterance]) -> list[Row]:
    """The same rows for records. A sequence in memory gets the digest that it would have in a file."""
    rows: list[Row] = []
    for record in records:
        if record.kind != "audio":
            values = (
                np.hstack([*map(np.ravel, record.data.values())]) if record.kind == "parts" else record.data
            )
            rows.append(_measure_frames(np.asarray(Frames(values))))
        elif isinstance(record.audio, Recording):
            place = vars(record.audio) | {"path": str(Path(record.audio.path).absolute())}
            rows.append({name: value for name, value in place.items() if value is not None})
        else:
            rows.append(_measure_waveform(record))
    measure_files([row for row in rows if "path" in row])
    return rows


def _measure_waveform(record: Utterance) -> Row:
    try:
        sound = audio.sound_of(record)
    except SeqkernError as error:
        return {"_fault": str(error)}
    given = np.asarray(record.audio.samples).dtype  # type: ignore[union-attr]
    stretch = _Stretch(sound.sample_rate)
    stretch.add(sound.samples / np.float32(np.iinfo(given).max + 1) if given.kind == "i" else sound.samples)
    return stretch.measures(stretch)


def _measure_frames(frames: Array) -> Row:
    if frames.size == 0:
        return {"_fault": "empty."}
    if frames.dtype.kind not in "biuf":
        return {"_fault": "holds something other than numbers."}
    if not np.isfinite(frames).all():
        return {"_fault": "holds NaN, infinity or missing values."}
    content = hashlib.sha256(f"{frames.shape}".encode())
    content.update(frames.astype("<f8", order="C").data)
    # Items of a .ts file don't overlap, so each counts as a file of its own.
    digests = dict.fromkeys(["digest", "file_digest"], content.hexdigest()[:_DIGEST_LENGTH])
    return digests | {"duration": len(frames), "sample_rate": 0, "_n_features": frames.shape[1]}


def _scan_file(path: str, rows: list[Row]) -> None:
    try:
        if any("\ud800" <= character <= "\udfff" for character in path):
            raise SeqkernError("its name is not valid Unicode.")
        if not Path(path).is_file():
            raise SeqkernError("missing.")
        if Path(path).stat().st_size == 0:
            raise SeqkernError("empty.")
        (_scan_frames if is_frames(path) else _scan_audio)(path, rows)
    except (SeqkernError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).removeprefix(f"{path}: ")
        for row in rows:
            row["_fault"] = cause


def _scan_frames(path: str, rows: list[Row]) -> None:
    frames_of = open_frames(Path(path))
    for row in rows:
        try:
            frames = frames_of(row.get("item", math.nan))
        except SeqkernError as error:
            row["_fault"] = str(error)
            continue
        if "start" in row or "end" in row:
            row["_fault"] = "holds frames, and only audio can be cut by start and end."
        else:
            row.update(_measure_frames(frames))


@dataclass
class _Stretch:
    """A running hash and range of the samples of one stretch of a recording."""

    sample_rate: int
    content: Any = field(default_factory=hashlib.sha256)
    length: int = 0
    low: float = math.inf
    high: float = -math.inf

    def add(self, samples: Array) -> None:
        self.content.update(samples.astype("<f4", copy=False))
        self.length += len(samples)
        self.low, self.high = np.minimum(self.low, samples.min()), np.maximum(self.high, samples.max())

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"%d" % self.sample_rate + self.content.digest()).hexdigest()[:_DIGEST_LENGTH]

    @property
    def fault(self) -> str | None:
        if self.length == 0:
            return "empty."
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            return "holds NaN or infinity."
        return "silent." if self.low == self.high else None

    def measures(self, whole: Self) -> Row:
        """The stretch's measured columns, as a part of the `whole` recording."""
        return {
            "digest": self.digest,
            "file_digest": whole.digest,
            "sample_rate": self.sample_rate,
            "duration": self.length / self.sample_rate,
            "_fault": self.fault,
            "_n_features": 0,
        }


def _scan_audio(path: str, rows: list[Row]) -> None:
    with audio.opened(path) as file:
        rate, length, synthetic = file.samplerate, file.frames, file.comment == SYNTHETIC_COMMENT
        if length == _UNKNOWN_LENGTH:
            raise SeqkernError("cut short, or written without its length.")
        if length > limits.MAX_RECORDING_HOURS * 3600 * rate:
            raise SeqkernError(f"longer than the limit of {limits.MAX_RECORDING_HOURS} hours.")
        placed = []
        for row in rows:
            try:
                placed.append((row, _span(row, rate, length)))
            except SeqkernError as error:
                row["_fault"] = str(error)
        if not placed:
            return
        stretches = {span: _Stretch(rate) for span in [(0, length), *(span for _, span in placed)]}
        position = 0
        for samples in audio.mono_blocks(file, length):
            for (first, last), stretch in stretches.items():
                if max(first, position) < min(last, position + len(samples)):
                    stretch.add(samples[max(first - position, 0) : last - position])
            position += len(samples)
        if is_cut_short(Path(path), file, position):
            raise SeqkernError("cut short.")
    for row, span in placed:
        row.update(stretches[span].measures(stretches[0, length]), _synthetic=synthetic)


def _span(row: Row, rate: int, length: int) -> tuple[int, int]:
    """The row's first sample and the one after its last, once its times are known to make sense."""
    seconds = length / rate
    start, end = row.get("start", 0.0), row.get("end", seconds)
    if start < 0 or ("end" in row and end <= start):
        raise SeqkernError("a segment must start at 0 or later, and end after it starts.")
    if start > seconds or end > seconds + _OVERHANG_SECONDS:
        raise SeqkernError(f"the recording ends at {seconds:.3f} s. Times are in seconds.")
    if not start <= row.get("vowel_onset", start) <= end:
        raise SeqkernError("its vowel onset lies outside it. Times are seconds from the recording's start.")
    return audio.span(start, end, rate, length)
