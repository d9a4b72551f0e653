"""Reading every file of a listing once, to find what can't be used and what may not be what the user meant."""

import hashlib
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of, some
from seqkern.corpus.listing import Listing
from seqkern.corpus.options import DEFAULTS, DataOptions
from seqkern.io.audio import waveforms
from seqkern.io.audio.stretches import SILENT
from seqkern.io.frame_files import Reading, is_frames
from seqkern.io.inputs import FEW_CHANNELS
from seqkern.io.measures import any_synthetic, measure_files
from seqkern.io.rows import DIGEST_LENGTH, KEPT_SILENT, READING, Row
from seqkern.io.series import gap_notes, places
from seqkern.io.tables.columns import EVERY_COLUMN, choose_features
from seqkern.io.tables.names import ARRAY_SUFFIXES, TABLE_SUFFIXES, column_key, number_in, suffix_of
from seqkern.io.ucr import is_series_file

_TRANSPOSE = "If they are (n_features, n_frames), as librosa has them, pass --transpose."

_MANY_NUMBERS = 10


def scan(listing: Listing, options: DataOptions = DEFAULTS) -> None:
    """Add the measured columns to each row, and `_n_features` (0 for audio). Reject the unusable rows."""
    listing.sources += {row["path"] for row in listing.rows}  # unusable ones too: they may be mended
    settle_reading(listing, options)
    measure_files(listing.rows)
    if not options.transpose:
        _check_orientation(listing)
    _settle_features(listing, options)
    if options.keep_silent and any(row.get("sample_rate") for row in listing.rows):
        keep_silent(listing.rows)
        listing.applied.add("keep_silent")
    listing.reject(lambda row: row.get("_fault"))
    listing.synthetic = any_synthetic(listing.rows)
    if widths := Counter(row["_n_features"] for row in listing.rows):
        usual = widths.most_common(1)[0][0]
        listing.reject(lambda row: _other_kind(row["_n_features"], usual))
    listing.notes += gap_notes([row.get("_filled", 0) for row in listing.rows])


def settle_reading(listing: Listing, options: DataOptions) -> None:
    """Tell each row of frames how its file is to be read. Nothing is read yet."""
    reading = Reading(options.id_column, options.decimal, options.transpose).as_text()
    rows = [row for row in listing.rows if is_frames(row["path"]) or "_series" in row]
    for row in rows:
        row |= {READING: reading} if reading and row["path"] else {}
    # UCR's and UEA's formats say all this themselves.
    kinds = {(suffix_of(row["path"]), "item" in row) for row in rows if not is_series_file(row["path"])}
    for suffix, is_one_of_many in kinds:
        if suffix in ARRAY_SUFFIXES:
            listing.applied |= options.given("transpose")
        elif suffix in TABLE_SUFFIXES - {".parquet"}:
            listing.applied |= options.given("decimal")
        if is_one_of_many:
            listing.applied |= options.given("id_column")
    if kinds:
        check_trained_columns(listing, options)


def check_trained_columns(listing: Listing, options: DataOptions) -> None:
    """For frames in columns. A model has chosen its own, so the options that choose them must agree with it."""
    listing.applied |= options.given("ignore_column", "keep_column")
    if options.trained_columns is None:
        return
    if needed := [name for name in options.ignore_column if _is_among(name, options.trained_columns)]:
        raise SeqkernError(
            f"--ignore-column: the model was trained with {some(needed)}, and can't go without."
        )
    if others := [name for name in options.keep_column if not _is_among(name, options.trained_columns)]:
        raise SeqkernError(
            f"--keep-column: the model was trained without {some(others)}, and can't use more."
        )


def _is_among(name: str, columns: Iterable[str]) -> bool:
    """A number stands for the column in that place, where they have no names."""
    return not {column_key(name), f"column_{name}"}.isdisjoint(map(column_key, columns))


def absent_columns(listing: Listing, options: DataOptions) -> list[str]:
    """Notes on the columns that were asked for and not found. New data need not have all that training data had."""
    ignored = [name for name in options.ignore_column if not _is_among(name, listing.ignored)]
    present = listing.features or places(listing.rows[0]["_n_features"])
    kept = [name for name in options.keep_column if name != EVERY_COLUMN and not _is_among(name, present)]
    return [
        f"{flag} names columns that are not there: {some(names)}."
        for flag, names in (("--ignore-column", ignored), ("--keep-column", kept))
        if names
    ]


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
    return waveforms.analysis_rate(min(lowest, highest or lowest)) or None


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


def remarks(rows: list[Row], of_classes: bool = True) -> list[str]:
    """Notes on scanned rows."""
    on_classes = _numbers_as_classes(rows) or _lone_classes(rows) if of_classes else []
    return [*_mixed_rates(rows), *_blanks(rows), *_look_alikes(rows, of_classes), *_copies(rows), *on_classes]


def plain_spelling(value: str) -> str:
    """What is left of a name or a number once case, a full stop and idle zeros are taken off."""
    text = unicodedata.normalize("NFKC", value).casefold()
    return re.sub(r"^0+(?=.)|(?<=\d)[.,]0+$|\.+$", "", text)


def _numbers_as_classes(rows: list[Row]) -> list[str]:
    """Classes are often numbered, but then with whole numbers and no gaps."""
    numbers = {number_in(label) for label in {row["label"] for row in rows} - {""}}
    if len(numbers) < 4 or any(map(math.isnan, numbers)):
        return []
    has_gaps = max(numbers) - min(numbers) >= len(numbers) >= _MANY_NUMBERS
    if all(number.is_integer() for number in numbers) and not has_gaps:
        return []
    return [
        f"The labels are {len(numbers):,} numbers from {min(numbers):g} to {max(numbers):g}, and each is taken for a "
        "class. To predict them as numbers, name their column with --regress."
    ]


def _lone_classes(rows: list[Row]) -> list[str]:
    counts = Counter(row["label"] for row in rows if row["label"])
    lone = sorted(label for label, count in counts.items() if count == 1)
    if len(lone) == len(counts) > 2:
        return [
            f"Every class has one sequence ({some(lone, 3)}). Check that these are classes, and not names."
        ]
    is_odd = lone and len(counts) > 1 and max(counts.values()) > 2
    return [f"These classes have one sequence each, too few to test: {some(lone)}."] if is_odd else []


def _mixed_rates(rows: list[Row]) -> list[str]:
    rates = Counter(row["sample_rate"] for row in rows)
    counts = [f"{rate:,} Hz ({count:,})" for rate, count in sorted(rates.items())]
    if len(rates) < 2:
        return []
    lowest = [row["name"] for row in rows if row["sample_rate"] == min(rates)]
    return [f"Sample rates are mixed: {some(counts)}. The band of all is limited by {some(lowest, 3)}."]


def _blanks(rows: list[Row]) -> list[str]:
    blanks = {column: sum(not row[column] for row in rows) for column in ("speaker", "split", "fold")}
    return [
        f"No {column} is given for {count:,} of {len(rows):,}."
        for column, count in blanks.items()
        if 0 < count < len(rows)
    ]


def _look_alikes(rows: list[Row], of_classes: bool) -> list[str]:
    """`Anger` beside `anger.`, or `3` beside `03` or `3.0`. They stay apart, since `A` and `a` can be two classes."""
    notes = []
    for column in ("label", "speaker") if of_classes else ("speaker",):
        spellings = defaultdict(list)
        for value in sorted({row[column] for row in rows} - {""}):
            spellings[plain_spelling(value)].append(value)
        if alike := [" and ".join(values) for values in spellings.values() if len(values) > 1]:
            notes.append(f"These {column}s look alike, but count as different: {some(alike, 5, '; ')}.")
    return notes


def _copies(rows: list[Row]) -> list[str]:
    by_content = defaultdict(list)
    for row in rows:
        by_content[row["digest"]].append(row)
    copies = [group for group in by_content.values() if len(group) > 1]
    conflicts = [group for group in copies if len({row["label"] for row in group}) > 1]
    notes = []
    for heading, groups in {
        "Identical in content": copies,
        "Identical, but labelled apart": conflicts,
    }.items():
        if sets := [some([row["name"] for row in group], 3, " = ") for group in groups]:
            notes.append(f"{heading}: {some(sets, 3, '; ')}.")
    return notes
