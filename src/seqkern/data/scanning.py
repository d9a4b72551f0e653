"""Reading every file of a listing once, to measure it and to find what can't be used."""

import hashlib
from collections import Counter

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of
from seqkern.data.listing import Listing
from seqkern.data.options import DataOptions
from seqkern.io import audio
from seqkern.io.frame_columns import choose_features
from seqkern.io.frame_files import Reading, is_frames
from seqkern.io.gaps import gap_notes
from seqkern.io.inputs import FEW_CHANNELS
from seqkern.io.measuring import any_synthetic, measure_files
from seqkern.io.measuring_audio import SILENT
from seqkern.io.names import column_key, suffix_of
from seqkern.io.rows import DIGEST_LENGTH, KEPT_SILENT, READING, Row

_TRANSPOSE = "If they are (n_features, n_frames), as librosa has them, pass --transpose."


def scan(listing: Listing, options: DataOptions | None = None) -> None:
    """Add the measured columns to each row, and `_n_features` (0 for audio). Reject the unusable rows."""
    options = options or DataOptions()
    listing.sources += {row["path"] for row in listing.rows}  # unusable ones too: they may be mended
    if reading := Reading(options.id_column, options.decimal, options.transpose).as_text():
        for row in listing.rows:
            row |= {READING: reading} if is_frames(row["path"]) else {}
    measure_files(listing.rows)
    if not options.transpose:
        _check_orientation(listing)
    _settle_features(listing, options)
    if options.keep_silent:
        keep_silent(listing.rows)
    listing.reject(lambda row: row.get("_fault"))
    listing.synthetic = any_synthetic(listing.rows)
    if widths := Counter(row["_n_features"] for row in listing.rows):
        usual = widths.most_common(1)[0][0]
        listing.reject(lambda row: _other_kind(row["_n_features"], usual))
    listing.notes += gap_notes([row.get("_filled", 0) for row in listing.rows])


def keep_silent(rows: list[Row]) -> None:
    """Silent rows stand for the class of silence, so they are not taken for copies of one another."""
    for row in rows:
        if row.get("_fault") == SILENT:
            digest = hashlib.sha256(row["name"].encode(errors="replace")).hexdigest()[:DIGEST_LENGTH]
            whole = digest if row["file_digest"] == row["digest"] else row["file_digest"]
            row |= {"_fault": None, KEPT_SILENT: "yes", "digest": digest, "file_digest": whole}


def corpus_rate(rows: list[Row], highest: int | None = None) -> int | None:
    """The analysis rate for scanned rows, or None for frames. A front end may widen it for high sounds."""
    lowest = min(row["sample_rate"] for row in rows)
    return audio.analysis_rate(min(lowest, highest or lowest)) or None


def _check_orientation(listing: Listing) -> None:
    shapes = [
        (r["duration"], r["_n_features"])
        for r in listing.rows
        if suffix_of(r["path"]) == ".npy" and "duration" in r
    ]
    heights, widths = ({shape[axis] for shape in shapes} for axis in (0, 1))
    if len(heights) != 1:
        return
    usual = Counter(width for _, width in shapes).most_common(1)[0][1]
    if len(widths) > 1 and usual < 0.9 * len(shapes) and min(widths) > 1:
        raise SeqkernError(
            f"{listing.title}: every array has {count_of(min(heights), 'row')}, but they have "
            f"{min(widths):,} to {max(widths):,} columns, so they need transposing. {_TRANSPOSE}"
        )
    if max(widths) > max(heights) * (1 if max(heights) <= FEW_CHANNELS else 2):
        listing.notes.append(
            f"Arrays of shape {shapes[0]} are taken for (n_frames, n_features). {_TRANSPOSE}"
        )


def _settle_features(listing: Listing, options: DataOptions) -> None:
    rows = [row for row in listing.rows if row.get("_traits")]
    if not rows:
        return
    traits, labels = [row.pop("_traits") for row in rows], [row.get("label", "") for row in rows]
    ignore = [
        *options.ignore_column,
        *options.numbers,
        *filter(None, [options.label_column, options.speaker_column]),
    ]
    with blaming(listing.title):
        features = choose_features(
            traits, labels if options.labelled else None, ignore, options.keep_column, options.trained_columns
        )
    listing.features = features.columns
    listing.notes += features.notes
    listing.ignored |= {*features.others, *(column_key(name) for each in traits for name in each.texts)}
    if features.columns is not None:
        measure_files(
            [row for row, own in zip(rows, traits, strict=True) if own.names != tuple(features.columns)],
            features,
        )


def _other_kind(n_features: int, usual: int) -> str | None:
    found, expected = (f"frames of dimension {n}" if n else "audio" for n in (n_features, usual))
    return None if n_features == usual else f"holds {found}, where most hold {expected}."
