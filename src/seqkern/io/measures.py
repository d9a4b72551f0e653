"""Measuring sequences, in files or in memory: their digests, durations and rates, or why they can't be used."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, doing
from seqkern.core.records import Array, Frames, Recording, Utterance
from seqkern.core.threads import blocks, thread_map
from seqkern.io import sketches
from seqkern.io.audio.stretches import measure_recording, measure_waveform
from seqkern.io.audio.waveforms import Channel
from seqkern.io.frame_files import Reading, is_frames, open_frames
from seqkern.io.rows import CHANNEL, DIGEST_LENGTH, READING, SKETCH, Row
from seqkern.io.series import Series, mended
from seqkern.io.tables.columns import Features, traits_of
from seqkern.io.ucr import is_series_file

# The demo synthesiser writes this into each file's comment, so that copies stay marked.
SYNTHETIC_COMMENT = "Synthetic speech made by seqkern"
_FILES_A_BLOCK = 16


def measure_files(rows: list[Row], features: Features | None = None) -> None:
    """Add the measured columns and `_n_features` (0 for audio) to each row, or else its `_fault`.

    Until their `features` are known, frames are measured whole and get `_traits`, from which those are chosen.
    A row with no path holds its frames as `_series`.
    """
    by_file = defaultdict(list)
    for row in rows:
        by_file[row["path"], row.get(CHANNEL, "")].append(row)
    files = list(by_file.items())

    def scan_block(block: slice) -> None:
        for (path, channel), own in files[block]:
            _scan_file(path, channel, own, features)

    cuts = blocks(len(files), _FILES_A_BLOCK)
    with doing() as say:
        for cut, _ in zip(cuts, thread_map(scan_block, cuts), strict=True):
            say(f"Reading {cut.stop:,} of {count_of(len(files), 'file')}")


def measure_records(records: list[Utterance]) -> list[Row]:
    """The same rows for records. A sequence in memory gets the digest that it would have in a file."""
    rows: list[Row] = []
    for record in records:
        if record.kind != "audio":
            values = (
                np.hstack([*map(np.ravel, record.data.values())]) if record.kind == "parts" else record.data
            )
            rows.append(
                _measure_frames(np.asarray(Frames(values)), sketched=record.kind in ("frames", "vector"))
            )
        elif isinstance(record.audio, Recording):
            sound = record.audio
            place = {"path": str(Path(sound.path).absolute()), "start": sound.start, "end": sound.end}
            place[CHANNEL] = str(sound.channel) if isinstance(sound, Channel) else None
            rows.append({name: value for name, value in place.items() if value is not None})
        else:
            rows.append(measure_waveform(record))
    measure_files([row for row in rows if "path" in row])
    return rows


def any_synthetic(rows: list[Row]) -> bool:
    return any(row.get("_comment") == SYNTHETIC_COMMENT for row in rows)


def _measure_frames(frames: Array, sketched: bool = True) -> Row:
    if frames.size == 0:
        return {"_fault": "empty."}
    if frames.dtype.kind not in "biuf":
        return {"_fault": "holds something other than numbers."}
    filled = 0
    if not np.isfinite(frames).all():
        try:
            frames, filled = mended(frames)
        except SeqkernError as error:
            return {"_fault": str(error)}
        if not np.isfinite(frames).all():
            return {"_fault": "holds infinity."}
    values = frames.astype("<f8", order="C", copy=False)
    digest = hashlib.sha256(f"{frames.shape}".encode())
    digest.update(values.data)
    # Items of one file don't overlap, so each counts as a file of its own.
    row: Row = dict.fromkeys(["digest", "file_digest"], digest.hexdigest()[:DIGEST_LENGTH])
    row[SKETCH] = sketches.as_text(sketches.frames_sketch(values)) if sketched else ""
    return row | {
        "duration": len(frames),
        "sample_rate": 0,
        "_n_features": frames.shape[1],
        "_filled": filled,
    }


def _scan_file(path: str, channel: str, rows: list[Row], features: Features | None) -> None:
    try:
        if not path:
            return _scan_frames(rows, lambda row: row["_series"], features, True)
        if any("\ud800" <= character <= "\udfff" for character in path):
            raise SeqkernError("its name is not valid Unicode.")
        if not Path(path).is_file():
            raise SeqkernError("missing.")
        if Path(path).stat().st_size == 0:
            raise SeqkernError("empty.")
        if is_frames(path):
            series_at = open_frames(Path(path), Reading.from_text(rows[0].get(READING, "")))
            _scan_frames(
                rows, lambda row: series_at(row.get("item", math.nan)), features, not is_series_file(path)
            )
        elif channel and not (channel.isdecimal() and len(channel) < 5):
            raise SeqkernError(f"its {CHANNEL} is {channel}, not a number from 0.")
        else:
            measure_recording(path, int(channel) if channel else None, rows)
    except (SeqkernError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).removeprefix(f"{path}: ")
        for row in rows:
            row["_fault"] = cause


def _scan_frames(
    rows: list[Row], series_of: Callable[[Row], Series], features: Features | None, has_columns: bool
) -> None:
    for row in rows:
        try:
            series = series_of(row)
            if "start" in row or "end" in row:
                raise SeqkernError("holds frames, and only audio can be cut by start and end.")
            row |= {"_fault": None} | _measure_frames(features.of(series) if features else series.values)
            if has_columns and not features:
                row["_traits"] = traits_of(series)
        except SeqkernError as error:
            row["_fault"] = str(error)
