"""Long recordings with timed labels: a folder with label files beside them, or a manifest with segments."""

import hashlib
import math
import os
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some, some_sorted
from seqkern.core.records import Event, Recording
from seqkern.core.threads import thread_map
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.duplicates import with_copies_tied
from seqkern.corpus.listing import SPLITS, Listing, Tree, walk
from seqkern.corpus.loader import apply_options, corpus_of, existing, unwrapped
from seqkern.corpus.options import DataOptions
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.corpus.roles import name_rows
from seqkern.corpus.validation import scan
from seqkern.io import sketches
from seqkern.io.archives import ARCHIVE_SUFFIX, unpacked
from seqkern.io.audio.decoders import opened
from seqkern.io.audio.stretches import OVERHANG_SECONDS
from seqkern.io.audio.waveforms import Channel, blocks_of
from seqkern.io.frame_files import is_frames
from seqkern.io.label_files import UNNAMED, labelled_stem, read_labels
from seqkern.io.measures import any_synthetic
from seqkern.io.rows import CHANNEL, DIGEST_LENGTH, EVENTS, SKETCH, Row
from seqkern.io.tables.names import ARRAY_SUFFIXES, FRAME_TABLE_SUFFIXES, suffix_of

_OF_AN_EVENT = ("start", "end", "vowel_onset", "name")
_NO_LABEL_FILE = "no label file beside it. If it has no events, give it an empty .txt file of the same name."


def load_annotated(data: str | Path, options: DataOptions, frame_rate: float | None = None) -> Corpus:
    """A corpus with a row for each recording, whose labels are its events."""
    path = existing(data)
    folder = unwrapped(unpacked(path)) if ARCHIVE_SUFFIX.search(path.name) else path
    options = options.model_copy(update={"labelled": False})
    if folder.is_dir():
        listing = _listing(walk(folder.resolve()), options.label_column)
        listing.applied |= options.given("label_column")
        options = options.model_copy(update={"label_column": None})
    else:
        listing = read_manifest(path, options)
    apply_options(listing, options)
    _gather(listing)
    if listing.rows and all(is_frames(row["path"]) for row in listing.rows):
        scan(listing, options)
    else:
        list(thread_map(_measure, listing.rows))
    listing.reject(lambda row: row.get("_fault") or _past_the_end(row, frame_rate or 1.0))
    listing.synthetic = any_synthetic(listing.rows)
    notes = _remarks([row["name"] for row in listing.rows], [row[EVENTS] for row in listing.rows])
    for row in listing.rows:
        row[EVENTS] = [event for event in row[EVENTS] if event.start < event.end]
    corpus = with_copies_tied(corpus_of(path.stem, listing, options))
    if frame_rate and corpus.sample_rate:
        raise SeqkernError(f"--frame-rate is for series of frames, and {corpus.title} holds audio.")
    return replace(corpus, notes=corpus.notes + notes, frame_rate=frame_rate)


def recordings_among(tree: Tree) -> list[Path]:
    """The audio files, or where there are none, the files of frames."""
    return tree.audio or [
        file for file in tree.files if suffix_of(file) in ARRAY_SUFFIXES | FRAME_TABLE_SUFFIXES
    ]


def _listing(tree: Tree, column: str | None) -> Listing:
    """A row for each event, and one without times for a recording that has none."""
    label_files = defaultdict(list)
    for file in tree.files:
        label_files[str(labelled_stem(file)).casefold()].append(file)
    listing = tree.listing([], classes="the label files")
    for recording in recordings_among(tree):
        own = label_files[str(recording.with_suffix("")).casefold()] + label_files[str(recording).casefold()]
        split = next(
            (
                SPLITS[part.lower()]
                for part in recording.relative_to(tree.root).parts
                if part.lower() in SPLITS
            ),
            "",
        )
        row = {"path": str(recording), "split": split, "label": ""}
        try:
            if len(own) != 1:
                fault = (
                    f"several label files: {some([file.name for file in own])}." if own else _NO_LABEL_FILE
                )
                raise SeqkernError(f"{listing.relative(row)}: has {fault}")
            listing.rows += [
                row | event._asdict() | {"_file": own[0].name} for event in read_labels(own[0], column)
            ] or [row]
        except SeqkernError as error:
            listing.problems.append(str(error).removeprefix(f"{tree.root}{os.sep}"))
    return listing


def _gather(listing: Listing) -> None:
    """Leave one row for each recording or channel, with its events in order."""
    rows: dict[tuple[str, str], Row] = {}
    for row in listing.rows:
        own = {key: value for key, value in row.items() if key not in _OF_AN_EVENT}
        first = rows.setdefault((row["path"], row.get(CHANNEL, "")), own | {"label": "", EVENTS: []})
        if "start" in row and "end" in row:
            first[EVENTS].append(Event(row["start"], row["end"], row["label"] or UNNAMED))
        elif row["label"] or "start" in row or "end" in row:
            first["_fault"] = "an event needs a start and an end."
        if differing := [key for key in ("speaker", "split", "fold") if row[key] != first[key]]:
            first["_fault"] = (
                f"its events have more than one {differing[0]}. Pass --ignore-column {differing[0]}."
            )
    listing.rows = [row | {EVENTS: sorted(row[EVENTS])} for row in rows.values()]
    name_rows(listing)
    listing.reject(lambda row: row.get("_fault"))


def _measure(row: Row) -> None:
    """A long recording may be silent, and past the limit for one sequence, since it is only ever streamed."""
    content, length, opening = hashlib.sha256(), 0, []
    path = row["path"]
    try:
        for block, rate in blocks_of(
            Channel(path, channel=int(row[CHANNEL])) if row.get(CHANNEL) else Recording(path)
        ):
            content.update(block.tobytes())
            if length < sketches.SKETCH_SECONDS * rate:
                opening.append(block)
            length += len(block)
            row |= {"sample_rate": rate, "duration": length / rate}
        if not length:
            raise SeqkernError("empty.")
    except SeqkernError as error:
        row["_fault"] = str(error).removeprefix(f"{path}: ")
        return
    digest = content.hexdigest()[:DIGEST_LENGTH]
    row[SKETCH] = sketches.as_text(sketches.sound_sketch(np.concatenate(opening), row["sample_rate"]))
    with opened(path) as source:
        row |= {"digest": digest, "file_digest": digest, "_n_features": 0, "_comment": source.comment}


def _past_the_end(row: Row, frame_rate: float) -> str | None:
    events = row[EVENTS]
    length, unit = (
        (row["duration"], "s")
        if row["sample_rate"]
        else (row["duration"] / frame_rate, "s" if frame_rate != 1 else "frames")
    )
    if any(not 0 <= event.start <= event.end for event in events):
        return "an event must start at 0 or later, and not end before it starts."
    if (last := max((event.end for event in events), default=-math.inf)) > length + OVERHANG_SECONDS:
        source = row.get("_file", "the manifest")
        return f"lasts {length:g} {unit}, but {source} has an event that ends at {last:g}. Check its unit."
    return None


def _remarks(names: list[str], events: list[list[Event]]) -> list[str]:
    points = [
        name for name, own in zip(names, events, strict=True) for event in own if event.start == event.end
    ]
    spans = [[event for event in own if event.start < event.end] for own in events]
    overlaps = [
        name
        for name, own in zip(names, spans, strict=True)
        for event, reached in zip(own[1:], accumulate((each.end for each in own), max), strict=False)
        if event.start < reached - 1e-6
    ]
    left_out = count_of(len(points), "point label, which has", "point labels, which have")
    overlapping = count_of(len(overlaps), "event overlaps", "events overlap")
    notes = {
        f"Left out {left_out} no duration to learn from, in": points,
        f"{overlapping} an earlier one, though only one at a time can be found, in": overlaps,
    }
    return [f"{note} {some_sorted(where)}." for note, where in notes.items() if where]
