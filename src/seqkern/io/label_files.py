"""Timed labels beside a recording: Audacity's label tracks, Raven's selection tables, Praat's TextGrids, and RTTM."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.core.records import Event
from seqkern.io.files import atomic, lines_of, read_text, write_text
from seqkern.io.tables.csv_files import guard, unguard
from seqkern.io.tables.names import LABEL_HEADERS, column_key, number_in, suffix_of

LabelFormat: TypeAlias = Literal["audacity", "raven", "textgrid"]
ENDINGS = {"audacity": ".txt", "raven": ".selections.txt", "textgrid": ".TextGrid"}
# What an event is called where its file gives it no label.
UNNAMED = "event"

_ENDING = re.compile(r"((\.table\.\d+)?\.selections|[._ -]labels?)?\.txt$|\.textgrid$|\.rttm$", re.IGNORECASE)
_TIME = re.compile(r"-?[.,]?\d[\d.,:]*$")
_KINDS_OF_CALL = ("species", "species_code", "common_name", "call_type", "type", "tags")
_RAVEN_LABELS = ("annotation", *LABEL_HEADERS, *_KINDS_OF_CALL)
_TIER = "events"


def labelled_stem(path: Path) -> Path | None:
    """The path, without its suffix, of the recording that a file of this name would label."""
    return path.with_name(stem) if (stem := _ENDING.sub("", path.name)) not in ("", path.name) else None


def read_labels(path: Path, column: str | None = None) -> list[Event]:
    """The events in order of time. `column` picks a TextGrid's tier, or a selection table's column."""
    every_line = lines_of(read_text(path))
    text = "\n".join(every_line)
    lines = [(number, line) for number, line in enumerate(every_line, 1) if line.strip(' \t;,"')]
    if any(len(line) >= csv.field_size_limit() for _, line in lines):
        raise SeqkernError(f"{path}: has a line that is far too long for a label file.")
    if suffix_of(path) == ".textgrid":
        events = _from_textgrid(path, text, column)
    elif suffix_of(path) == ".rttm":
        events = _from_rttm(path, lines)
    elif "begin time" in text[:5000].lower():
        events = _from_raven(path, lines, column)
    else:
        events = _from_audacity(path, lines)
    return sorted(events)


def write_labels(
    path: Path, events: Sequence[Event], kind: LabelFormat, seconds: float, highest_hz: float
) -> None:
    """`seconds` is the recording's length, and `highest_hz` the top of Raven's boxes."""
    # A tab or a line break in a label would start another cell.
    events = [event._replace(label=" ".join(event.label.split())) for event in events]
    if kind == "textgrid":
        _write_textgrid(path, events, seconds)
    elif kind == "audacity":
        write_text(path, "".join(f"{start:.6f}\t{end:.6f}\t{label}\n" for start, end, label in events))
    else:
        header = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\n"
        rows = (
            f"{number}\tSpectrogram 1\t1\t{start:.6f}\t{end:.6f}\t0.0\t{highest_hz:.1f}\t{guard(label)}\n"
            for number, (start, end, label) in enumerate(events, 1)
        )
        write_text(path, header + "".join(rows))


def _event(path: Path, line: int, start: float, end: float, label: str) -> Event:
    if math.isnan(start) or math.isnan(end):
        raise SeqkernError(
            f"{path}, line {line}: needs a start and an end in seconds, and a label, with tabs between."
        )
    if not 0 <= start <= end:
        raise SeqkernError(
            f"{path}, line {line}: an event must start at 0 or later, and not end before it starts."
        )
    return Event(start, end, label.strip() or UNNAMED)


def _from_audacity(path: Path, lines: list[tuple[int, str]]) -> list[Event]:
    # A line that starts with a backslash has the frequencies of the label above it.
    rows = [(number, _cells(line.strip())) for number, line in lines if not line.lstrip().startswith("\\")]
    # A title or a header may stand above the events.
    timed = [place for place, (_, cells) in enumerate(rows[:3]) if any(map(_TIME.match, cells[:2]))]
    headings = timed[0] if timed else 0
    return [
        _event(path, number, number_in(start), number_in(end), label)
        for number, cells in rows[headings:]
        for start, end, label in [[*cells, "", ""][:3]]
    ]


def _cells(line: str) -> list[str]:
    """A line of times and a label, as Audacity writes it or as a spreadsheet or a person would."""
    separator = next((mark for mark in ("\t", ";") if mark in line.partition(" ")[0]), None)
    if line.startswith('"'):
        return next(csv.reader([line], delimiter=separator or ","))
    cells = line.split(separator, 2)
    if separator is None and cells[0].count(",") + cells[0].count(".") > 1:
        cells = line.split(",", 2)
    return [*cells[:2], *(cell.partition("\t")[0] for cell in cells[2:])]


def _from_raven(path: Path, lines: list[tuple[int, str]], column: str | None) -> list[Event]:
    first = next(place for place, (_, line) in enumerate(lines) if "begin time" in line.lower())
    separator = max("\t;,", key=lines[first][1].count)
    # Raven quotes nothing, so a quote in its own files is part of a label.
    is_resaved = separator != "\t" or lines[first][1].startswith('"')
    quoting: Any = csv.QUOTE_MINIMAL if is_resaved else csv.QUOTE_NONE
    (_, names), *body = (
        (number, next(csv.reader([line], delimiter=separator, quoting=quoting)))
        for number, line in lines[first:]
    )
    header = [column_key(name) for name in names]
    if not {"begin_time_(s)", "end_time_(s)"} <= set(header):
        raise SeqkernError(f"{path}: a selection table needs the columns Begin Time (s) and End Time (s).")
    rows = [(number, dict(zip(header, cells, strict=False))) for number, cells in body]
    if len({row.get("begin_file") or row.get("begin_path") for _, row in rows}) > 1:
        raise SeqkernError(f"{path}: holds selections of several files. Save a table for each recording.")
    label_key = _raven_label_column(path, header, column)
    # Raven lists each selection once for each view. Tables that were pasted together repeat its number too.
    events = {}
    for number, row in rows:
        start, end = (number_in(row.get(f"{side}_time_(s)", "")) for side in ("begin", "end"))
        label = unguard(row.get(label_key, "") if label_key else "")
        events[row.get("selection") or number, start, end] = _event(path, number, start, end, label)
    return list(events.values())


def _raven_label_column(path: Path, header: list[str], asked: str | None) -> str | None:
    """The one that was asked for, or one of a usual name, or the only one that the user added."""
    for key in [column_key(asked)] if asked else _RAVEN_LABELS:
        if key in header:
            return key
    ravens = ("selection", "view", "channel", "begin_file", "begin_path", "")
    added = [key for key in header if "(" not in key and key not in ravens]
    if asked or len(added) > 1:
        raise SeqkernError(
            f"{path}: name the column that holds the labels with --label-column. It has {some(added) or 'none'}."
        )
    return added[0] if added else None


def _from_rttm(path: Path, lines: list[tuple[int, str]]) -> list[Event]:
    rows = [(number, line.split()) for number, line in lines if line.upper().split()[0] == "SPEAKER"]
    faulty = [number for number, cells in rows if len(cells) < 8] if rows else [number for number, _ in lines]
    if faulty:
        raise SeqkernError(
            f"{path}, line {faulty[0]}: an RTTM line starts with SPEAKER, and has its label in the eighth field."
        )
    if len({cells[1] for _, cells in rows}) > 1:
        raise SeqkernError(f"{path}: holds the turns of several recordings. Save a file for each.")
    return [
        _event(path, number, start := number_in(cells[3]), round(start + number_in(cells[4]), 9), cells[7])
        for number, cells in rows
    ]


def _from_textgrid(path: Path, text: str, tier: str | None) -> list[Event]:
    from praatio.utilities.textgrid_io import parseTextgridStr

    events: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    try:
        # Tiers may share a name, and a point tier's entries have one time.
        for each in parseTextgridStr(text, includeEmptyIntervals=False)["tiers"]:
            events[each["name"]] += [
                (float(entry[0]), float(entry[-2]), entry[-1]) for entry in each["entries"]
            ]
    except Exception as error:  # praatio lets through whatever a damaged line causes
        raise SeqkernError(f"{path}: cut short, or not a TextGrid in one of Praat's text formats.") from error
    spans = [name for name in events if any(start < end for start, end, _ in events[name])] or list(events)
    chosen = [name for name in events if column_key(name) == column_key(tier)] if tier else spans
    if (tier and not chosen) or len({re.sub(r" \d+$", "", name) for name in chosen}) > 1:
        raise SeqkernError(
            f"{path}: name the tier that holds the labels with --label-column. It has {some(list(events))}."
        )
    return [
        Event(start, end, label.strip())
        for name in chosen
        for start, end, label in events[name]
        if label.strip()
    ]


def _write_textgrid(path: Path, events: Sequence[Event], seconds: float) -> None:
    from praatio import textgrid

    # A tier's intervals can't overlap, so those that would go to further tiers.
    tiers: list[list[Event]] = [[]]
    for event in sorted(events):
        if all(tier and tier[-1].end > event.start for tier in tiers):
            tiers.append([])
        next(tier for tier in tiers if not tier or tier[-1].end <= event.start).append(event)
    grid, end = textgrid.Textgrid(), max([seconds, *(event.end for event in events)])
    for number, tier in enumerate(tiers, 1):
        name = _TIER if number == 1 else f"{_TIER} {number}"
        grid.addTier(textgrid.IntervalTier(name, [tuple(event) for event in tier], 0, end))
    with atomic(path) as draft:
        grid.save(str(draft), "long_textgrid", includeBlankSpaces=True)
