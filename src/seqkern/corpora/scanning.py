"""Reading every file of a listing once, to measure it and to find what can't be used."""

import hashlib
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seqkern import audio
from seqkern.corpora import limits
from seqkern.corpora.frame_files import is_frames, open_frames
from seqkern.corpora.listing import Listing, Row
from seqkern.corpora.truncation import is_cut_short
from seqkern.errors import SeqkernError
from seqkern.parallel import blocks, thread_map
from seqkern.sequences import Array

# The demo synthesiser writes this into each file's comment, so that copies stay marked.
SYNTHETIC_COMMENT = "Synthetic speech made by seqkern"
# Times are often rounded, so a segment may end this long after its recording does.
_OVERHANG_SECONDS = 0.05
_FILES_A_BLOCK = 16
_DIGEST_LENGTH = 32
_UNKNOWN_LENGTH = 2**63 - 1


def scan(listing: Listing) -> None:
    """Add the measured columns to each row, and `_n_features` (0 for audio). Reject the unusable rows."""
    by_file = defaultdict(list)
    for row in listing.rows:
        by_file[row["path"]].append(row)
    files = list(by_file.items())
    listing.sources += by_file  # unusable ones too: they may be mended

    def scan_block(block: slice) -> None:
        for path, rows in files[block]:
            _scan_file(path, rows)

    list(thread_map(scan_block, blocks(len(files), _FILES_A_BLOCK)))
    listing.reject(lambda row: row.get("_fault"))
    listing.synthetic = any(row.get("_synthetic") for row in listing.rows)
    if widths := Counter(row["_n_features"] for row in listing.rows):
        usual = widths.most_common(1)[0][0]
        listing.reject(lambda row: _other_kind(row["_n_features"], usual))


def _other_kind(n_features: int, usual: int) -> str | None:
    found, expected = (f"frames of dimension {n}" if n else "audio" for n in (n_features, usual))
    return None if n_features == usual else f"holds {found}, where most hold {expected}."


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
        elif frames.size == 0:
            row["_fault"] = "empty."
        elif not np.isfinite(frames).all():
            row["_fault"] = "holds NaN, infinity or missing values."
        else:
            content = hashlib.sha256(f"{frames.shape}".encode())
            content.update(frames.astype("<f8", order="C").data)
            # Items of a .ts file don't overlap, so each counts as a file of its own.
            digest = content.hexdigest()[:_DIGEST_LENGTH]
            row.update(digest=digest, file_digest=digest, duration=len(frames), sample_rate=0)
            row["_n_features"] = frames.shape[1]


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
        stretch = stretches[span]
        row.update(digest=stretch.digest, file_digest=stretches[0, length].digest, sample_rate=rate)
        row.update(duration=stretch.length / rate, _fault=stretch.fault, _n_features=0, _synthetic=synthetic)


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
