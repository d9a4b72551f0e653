"""The long recordings that `detect` goes through. They are listed as any data is, and decoded only when followed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.flags import flag_of
from seqkern.core.messages import say_notes, some
from seqkern.core.records import Array, Frames, Recording, Utterance, Waveform
from seqkern.corpus.listing import Listing, Tree, part_of, settle_problems, walk
from seqkern.corpus.loader import (
    CORPUS_NAMES,
    apply_options,
    corpus_of,
    existing,
    folder_at,
    is_single_file,
    list_files,
    list_known,
    list_tree,
)
from seqkern.corpus.options import DataOptions, honouring, record_applied
from seqkern.corpus.readers import kaldi
from seqkern.corpus.readers.class_folders import read_folders
from seqkern.corpus.readers.described_folders import is_sheet_of_files
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.corpus.roles import selected_columns
from seqkern.corpus.validation import absent_columns, check_trained_columns, scan, settle_reading
from seqkern.io.audio import waveforms
from seqkern.io.audio.decoders import STANDARD_INPUT, opened, piped_blocks
from seqkern.io.audio.stretches import OVERHANG_SECONDS
from seqkern.io.frame_files import is_frames
from seqkern.io.inputs import as_records, check_same_kind, is_path
from seqkern.io.label_files import labelled_stem
from seqkern.io.rows import CHANNEL, Row
from seqkern.io.series import gap_notes
from seqkern.io.tables.columns import is_dataframe, with_features
from seqkern.io.tables.names import ARRAY_SUFFIXES, suffix_of

Blocks = Iterator[tuple[Array, Any]]

# A segment up to this long is read whole, by seeking. Streaming would decode all that comes before it, each time.
_SOUGHT_SECONDS = 120
# No label or speaker is printed, so these matter only to a condition on the column that they fill.
_FOR_CONDITIONS = {"label_column": "label", "relabel": "label", "speaker_column": "speaker"}


@dataclass(frozen=True)
class LongRecording:
    """A file, one channel of it, standard input, or a recording or series in memory.

    Attributes:
        path: As the user would type it.
        stem: What its label file is called.
        parts: The rows of a file's segments in order of time, or one for all of it.
        content: What was given in memory.
    """

    path: str
    stem: Path
    parts: list[Row]
    content: Any = None

    @property
    def channel(self) -> int | None:
        return _channel(self.parts[0])

    @property
    def lacks_a_part(self) -> bool:
        """Whether one of its segments has been skipped as unusable."""
        return self.parts[0]["_lacks_a_part"]

    @property
    def says_its_rate(self) -> bool:
        if file := self.parts[0]["path"]:
            return not is_frames(file)
        has_rate = isinstance(self.content, Frames) and bool(self.content.rate)
        return has_rate or isinstance(self.content, Waveform | tuple)

    def name_of(self, part: Row) -> str:
        return part.get("_title") or self.path + part_of(part)

    def blocks(self, part: Row, is_audio: bool, rate: float | None, options: DataOptions) -> Blocks:
        """The samples or frames of one of its parts, each block with its own rate or else the given one."""
        if part["path"] and is_audio:
            yield from _sound(part)
        elif part["path"]:
            yield _series(part, options), rate
        elif self.path == STANDARD_INPUT:
            check_same_kind(is_audio, True, "it")
            yield from piped_blocks(rate)
        elif isinstance(self.content, Waveform | tuple):
            check_same_kind(is_audio, True, "it")
            sound = waveforms.sound_of(as_records([self.content])[0])
            yield sound.samples, sound.sample_rate
        else:
            if isinstance(self.content, Frames):
                check_same_kind(is_audio, False, "it")
            [record], _ = with_features([Utterance(self.content)], wanted=options.trained_columns)
            yield np.asarray(record.data), self.content.rate if self.says_its_rate else rate


def list_recordings(
    X: Any, is_audio: bool, options: DataOptions, typed: Mapping[str, Any]
) -> list[LongRecording]:
    """All that `X` names, for a model of audio or of frames. The options that the user `typed` must apply."""
    if not (items := X if isinstance(X, list) else [X]):
        return []
    with honouring(typed):
        listings = list(_listings(items, is_audio, options))
        for listing in listings:
            lost = Counter((row["path"], row.get(CHANNEL)) for row in listing.rows)
            listing.reject(lambda row: _fault(row, is_audio))
            lost.subtract((row["path"], row.get(CHANNEL)) for row in listing.rows)
            for row in listing.rows:
                row["_lacks_a_part"] = lost[row["path"], row.get(CHANNEL)] > 0
            record_applied(listing.applied)
        # What is usable in one DATA is a reason to go on without another.
        whole = Listing(some([each.title for each in listings], 3), listings[0].root, [])
        for listing in listings:
            whole.rows += listing.rows
            whole.problems += listing.problems
            whole.notes += [note for note in listing.notes if note != listing.advice]
        settle_problems(whole, options.skip_unusable)
        if len(items) > 1 or whole.rows[0]["path"]:
            record_applied(["skip_unusable"])
    _refuse_without_effect(options, typed, whole)
    say_notes(dict.fromkeys(whole.notes))
    return [recording for listing in listings for recording in _recordings(listing)]


def _listings(items: list[Any], is_audio: bool, options: DataOptions) -> Iterator[Listing]:
    """Each row has the path that is `_shown` for it, and the `_stem` of its label file."""

    def is_file(item: Any) -> bool:
        if not is_path(item) or item in (STANDARD_INPUT, *CORPUS_NAMES):
            return False
        # Among others, a table that lists no files is a damaged series, which can be skipped.
        if len(items) > 1 and is_frames(item) and Path(item).is_file() and not options.path_column:
            return not is_sheet_of_files(Path(item)) or is_single_file(item, options)
        return is_single_file(item, options)

    for are_files, run in groupby(enumerate(items), lambda pair: is_file(pair[1])):
        if are_files:
            files = [file for _, file in run]
            listing, shown = list_files(files, options), {str(existing(file)): str(file) for file in files}
            for row in listing.rows:
                row |= {"_shown": shown[row["path"]], "_stem": Path(Path(row["path"]).stem)}
            yield _settled(listing, options)
        else:
            yield from (_listing(item, place, is_audio, options) for place, item in run)


def _listing(item: Any, place: int, is_audio: bool, options: DataOptions) -> Listing:
    if isinstance(item, Recording):
        row: Row = {"path": str(item.path), "_shown": str(item.path), "_stem": Path(Path(item.path).stem)}
        row |= {name: time for name, time in (("start", item.start), ("end", item.end)) if time is not None}
        row |= {CHANNEL: str(item.channel)} if isinstance(item, waveforms.Channel) else {}
        return Listing("X", Path.cwd(), [row | {"label": ""}])
    if not is_path(item) or item == STANDARD_INPUT:
        title, shown, stem = (
            ("Standard input", item, "stream") if is_path(item) else (f"Sequence {place}", "", "events")
        )
        row = {
            "path": "",
            "label": "",
            "_title": title,
            "_shown": shown,
            "_stem": Path(stem),
            "_content": item,
        }
        listing = Listing(title, Path.cwd(), [row])
        if is_dataframe(item):
            check_trained_columns(listing, options)
        return listing
    folder = None
    if item in CORPUS_NAMES:
        listing = list_known(item, options)
    elif folder := folder_at(path := existing(item)):
        listing = _list_folder(folder, is_audio, options)
        listing.title = path.name
    else:
        listing = read_manifest(path, options)
    for row in listing.rows:
        file = Path(row["path"])
        inside = file.relative_to(folder) if folder and file.is_relative_to(folder) else None
        row["_shown"] = str(Path(item, inside) if inside else file)
        row["_stem"] = _label_stem(inside or Path(listing.relative(row)))
    return _settled(listing, options)


def _list_folder(folder: Path, is_audio: bool, options: DataOptions) -> Listing:
    """Whole recordings. What a folder's own lists say is known already, and must not hide what is not."""
    if kaldi.data_folders(folder):
        listing = kaldi.read_kaldi(folder, options)
    else:
        tree = _without_companions(walk(folder), is_audio)
        if is_audio and not options.where:
            listing = read_folders(tree, options)
        else:
            listing = list_tree(tree, options, through_sheets=bool(options.where))
    listing.rows = [{key: row[key] for key in row if key not in ("start", "end")} for row in listing.rows]
    return listing


def _without_companions(tree: Tree, is_audio: bool) -> Tree:
    """The files but for the recordings' label files, and the features that were made from audio."""
    others = {file for file in tree.files if not labelled_stem(file)}
    labelled = others | {file.with_suffix("") for file in others}
    files = [file for file in tree.files if labelled_stem(file) not in labelled]
    if is_audio and tree.audio:
        files = [file for file in files if suffix_of(file) not in ARRAY_SUFFIXES]
    return replace(tree, files=files)


def _settled(listing: Listing, options: DataOptions) -> Listing:
    apply_options(listing, options, any_split=True)
    settle_reading(listing, options)
    items = defaultdict(set)
    for row in listing.rows:
        items[row["path"]].add(row.get("item"))
    for path, own in items.items():
        if len(own) > 1:
            listing.problems.append(
                f"{listing.relative({'path': path})}: holds several series. Give each a file, or pick one with --where."
            )
    listing.rows = [row for row in listing.rows if len(items[row["path"]]) == 1]
    return listing


def _label_stem(name: Path) -> Path:
    """A recording outside the manifest's folder, or on another drive, must not lead out of the labels' folder."""
    return Path(name.stem) if ".." in name.parts or name.is_absolute() else name.with_suffix("")


def _refuse_without_effect(options: DataOptions, typed: Mapping[str, Any], listing: Listing) -> None:
    given, columns = options.given(*typed), selected_columns(options)
    for name, column in _FOR_CONDITIONS.items():
        matches_a_join = column == "speaker" and options.join
        if name in given and column not in columns and not matches_a_join:
            raise SeqkernError(
                f"In detecting, {flag_of(name)} does nothing unless --where selects recordings by their {column}. "
                "Go without it."
            )
    if options.join and not columns and CHANNEL not in listing.columns:
        raise SeqkernError(
            "In detecting, --join does nothing unless --where selects recordings by its columns. Go without it."
        )


def _fault(row: Row, is_audio: bool) -> str | None:
    """What can be told without decoding the file, so that it is refused before any event is printed."""
    if not (path := row["path"]):
        return None
    try:
        if not Path(path).is_file():
            return "missing."
        if is_frames(path) == is_audio:
            held, wanted = ("frames", "audio") if is_audio else ("audio", "ready-made frames")
            return f"holds {held}, but the model was trained on {wanted}."
        if (channel := row.get(CHANNEL, "")) and not (is_audio and channel.isdecimal() and len(channel) < 5):
            return f"its {CHANNEL} is {channel}, and must be the number of a channel of audio, from 0."
        if is_audio:
            with opened(path) as source:
                if int(channel or 0) >= source.channels:
                    return f"has no channel {channel}. It has {source.channels}, counted from 0."
                if row.get("start", 0) < 0 or not row.get("end", np.inf) > row.get("start", 0):
                    return "a segment must start at 0 or later, and end after it starts."
                if source.between and source.seconds is not None:  # Only then is the stated length exact.
                    row["_seconds"] = source.seconds
                    _check_reaches(row, source.seconds)
    except SeqkernError as error:
        return str(error).removeprefix(f"{path}: ")
    return None


def _check_reaches(row: Row, seconds: float) -> None:
    if row.get("start", 0) > seconds or row.get("end", 0) > seconds + row.get("_overhang", OVERHANG_SECONDS):
        raise SeqkernError(f"the recording ends at {seconds:.3f} s.")


def _channel(row: Row) -> int | None:
    return int(row[CHANNEL]) if row.get(CHANNEL) else None


def _recordings(listing: Listing) -> Iterator[LongRecording]:
    by_channel = defaultdict(list)
    for row in listing.rows:
        by_channel[row["path"], _channel(row)].append(row)
    for (_, channel), rows in by_channel.items():
        stem = rows[0]["_stem"] if channel is None else Path(f"{rows[0]['_stem']}_channel{channel}")
        yield LongRecording(rows[0]["_shown"], stem, _without_overlaps(rows), rows[0].get("_content"))


def _without_overlaps(rows: list[Row]) -> list[Row]:
    """Segments that overlap become one, so that no event is found twice."""
    parts: list[Row] = []
    for row in sorted(rows, key=lambda row: row.get("start", 0)):
        if not parts or row.get("start", 0) >= parts[-1].get("end", np.inf):
            parts.append(row)
        elif "end" in row and "end" in parts[-1]:
            parts[-1]["end"] = max(parts[-1]["end"], row["end"])
        else:
            parts[-1].pop("end", None)
    return parts


def _sound(row: Row) -> Blocks:
    path, start, end, channel = row["path"], row.get("start"), row.get("end"), _channel(row)
    sound = Recording(path, start, end) if channel is None else waveforms.Channel(path, start, end, channel)
    blocks: Any = waveforms.blocks_of(sound)
    if start and end and end - start <= _SOUGHT_SECONDS:
        whole = waveforms.read(sound)
        blocks = [(whole.samples, whole.sample_rate)]
    seconds = 0.0
    for block, rate in blocks:
        seconds += len(block) / rate
        yield block, rate
    if not seconds:
        raise SeqkernError("it starts after the recording ends." if start else "empty.")
    _check_reaches(row, (start or 0) + seconds)


def _series(row: Row, options: DataOptions) -> Array:
    listing = Listing(Path(row["path"]).name, Path(row["path"]).parent, [dict(row)])
    scan(listing, options)
    if listing.problems:
        raise SeqkernError(listing.problems[0].removeprefix(f"{listing.title}{part_of(row)}: "))
    notes = gap_notes([listing.rows[0]["_filled"]]) + absent_columns(listing, options)
    say_notes(f"{row['_shown']}: {note}" for note in notes)
    return corpus_of(listing.title, listing, options).sequences()[0].data
