"""The columns of a manifest that give a segment's times, under their usual names and in their usual units."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from shlex import quote
from typing import NamedTuple

from seqkern.core.errors import SeqkernError
from seqkern.corpus.options import DataOptions
from seqkern.io.audio import waveforms
from seqkern.io.rows import Row
from seqkern.io.tables.lists import Sheet
from seqkern.io.tables.names import KNOWN_HEADERS, MISSING, column_key, words_of

_SAMPLES = "samples"
_SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0}
_UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|millisecs?|milliseconds?",
    "us": "us|µs|microseconds?",
    "min": "mins?|minutes?",
    _SAMPLES: "samples?|samp|sampleindex|sampleidx",
}
_ROLES = {
    "start": "start|begin|beginning|beg|onset|from|tmin|xmin",
    "end": "end|stop|finish|to|until|tmax|xmax",
    "duration": "duration|dur|length|len",
    "offset": "offset",
    "vowel_onset": "vowelonset",
}
_FILLER = "(?:time|timestamp|t|seg|segment|utt|utterance|clip|event|audio|speech|word|in|at|hh|mm|ss)*"
_ANY_UNIT = "|".join(_UNITS.values())
_HEADERS = {
    role: re.compile(f"(?P<before>samples?)?{_FILLER}(?:{words}){_FILLER}(?P<unit>{_ANY_UNIT})?")
    for role, words in _ROLES.items()
}
_BOUNDARY_WORDS = "start|begin|beg|onset|end|stop|offset|anfang|beginn|ende|debut|début|fin|inicio"
_MOMENT_WORDS = "time|timestamp|t|position|pos|sec|seconds|ms|in|out|segment|interval|span|range"
_NUMBER = r"[+-]?(?:[0-9]{1,15}(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-]?[0-9]{1,2})?"
_AMOUNT = re.compile(rf"(?P<number>{_NUMBER}) ?(?P<unit>{_ANY_UNIT})?")
_CLOCK = re.compile(r"(?:0 days? )?(?:([0-9]{1,3}):)?([0-9]{1,4}):([0-5]?[0-9](?:[.,][0-9]*)?)")
_RANGE = re.compile(r"[\[(]?[0-9][0-9.:]* ?[-–,] ?[0-9][0-9.:]*[\])]?")
_MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


class _Column(NamedTuple):
    place: int
    name: str
    unit: str | None


@dataclass
class Times:
    """Which column is each of start, end, duration and vowel_onset."""

    columns: dict[str, _Column]
    default_unit: str
    delimiter: str
    _rate_of: Callable[[str], int] = field(default_factory=lambda: cache(waveforms.rate_of))

    @property
    def places(self) -> set[int]:
        return {column.place for column in self.columns.values()}

    @property
    def notes(self) -> list[str]:
        cuts = {role: c for role, c in self.columns.items() if role != "vowel_onset"}
        said = [f"{role} from {c.name}, in {c.unit or self.default_unit}" for role, c in cuts.items()]
        is_plain = all(column_key(c.name) == role for role, c in cuts.items()) and self.default_unit == "s"
        return [] if is_plain else [f"Segments take their {'; '.join(said)}."]

    def of(self, cells: list[str], path: str) -> Row:
        """A row's `start`, `end` and `vowel_onset` in seconds, as far as it has them."""
        filled = {
            role: column
            for role, column in self.columns.items()
            if cells[column.place].lower() not in MISSING
        }
        times = {role: self._seconds(column, cells[column.place], path) for role, column in filled.items()}
        # With neither a start nor an end, a duration is the whole file's.
        if (duration := times.pop("duration", None)) is not None and "start" in times:
            times["end"] = round(times["start"] + duration, 9)
        elif duration is not None and "end" in times:
            times["start"] = round(times["end"] - duration, 9)
        if "end" in times and "start" in self.columns and "start" not in times:
            raise SeqkernError("has an end but no start. Write 0 for the recording's beginning.")
        return times

    def _seconds(self, column: _Column, cell: str, path: str) -> float:
        if clock := _CLOCK.fullmatch(cell):
            return round(
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 9
            )
        if not (amount := _AMOUNT.fullmatch(cell.lower())):
            raise SeqkernError(
                f"{column.name} is {cell}. Write seconds or h:mm:ss, or pass --ignore-column {quote(column.name)}."
            )
        unit = _unit(amount["unit"]) or column.unit or self.default_unit
        if _MAYBE_THOUSANDS.fullmatch(amount["number"]) and (
            self.delimiter == "," or unit in ("ms", "us", _SAMPLES)
        ):
            raise SeqkernError(
                f"{column.name} is {cell}, which reads two ways. Use a decimal point, or no comma."
            )
        number = float(amount["number"].replace(",", "."))
        if unit == _SAMPLES:
            return number / self._rate_of(path)
        return number if unit == "s" else round(number * _SECONDS_IN[unit], 9)


def find_times(sheet: Sheet, free: list[int], repeats_files: bool, options: DataOptions) -> Times:
    """Place the times among the `free` columns, and refuse one that looks like a time but has no place."""
    found: dict[str, list[_Column]] = {}
    for place in free:
        name = sheet.header[place]
        for role, pattern in _HEADERS.items():
            match = pattern.fullmatch("".join(words_of(name)))
            if match and (column_key(name) in ("start", "end", "vowel_onset") or _holds_times(sheet, place)):
                found.setdefault(role, []).append(
                    _Column(place, name, _unit(match["unit"] or match["before"]))
                )
    chosen = _chosen(sheet, options)
    found = {
        role: own
        for role, cs in found.items()
        if (own := [c for c in cs if c.place not in {d.place for d in chosen.values()}])
    }
    found |= {role: [column] for role, column in chosen.items()}
    if offsets := found.pop("offset", None):
        # Beside an onset it is where the sound stops. Beside a duration it is where to start reading.
        found.setdefault("end" if "start" in found else "start", offsets)
    if ("end" in found) == ("start" in found):
        found.pop("duration", None)
    columns = {role: _one_of(role, candidates) for role, candidates in found.items()}
    times = Times(columns, options.time_unit or "s", sheet.delimiter)
    unsaid = [c for role, c in columns.items() if not c.unit and role != "vowel_onset"]
    other = next((c for c in columns.values() if c.unit not in (None, "s")), None)
    if unsaid and other and not options.time_unit:
        raise SeqkernError(
            f"{other.name} is in {other.unit}, but {unsaid[0].name} names no unit. Give it with --time-unit."
        )
    if "start" not in chosen or "end" not in chosen:
        _refuse_unplaced(
            sheet, [place for place in free if place not in times.places], times, repeats_files, bool(chosen)
        )
    return times


def _unit(text: str | None) -> str | None:
    return next((unit for unit, spellings in _UNITS.items() if text and re.fullmatch(spellings, text)), None)


def _holds_times(sheet: Sheet, place: int) -> bool:
    cells = [cell.lower() for cell in sheet.column(place)[:200] if cell.lower() not in MISSING]
    n_times = sum(any(form.fullmatch(cell) for form in (_AMOUNT, _CLOCK, _RANGE)) for cell in cells)
    return 2 * n_times > len(cells)


def _chosen(sheet: Sheet, options: DataOptions) -> dict[str, _Column]:
    chosen = {}
    for role, name in {"start": options.start_column, "end": options.end_column}.items():
        if name:
            place = sheet.place_of(name, f"--{role}-column")
            chosen[role] = _Column(place, sheet.header[place], _unit("".join(words_of(name)[1:][-1:])))
    return chosen


def _one_of(role: str, candidates: list[_Column]) -> _Column:
    """The plain name outranks the others, and seconds outrank the same time in another unit."""
    plain = [c for c in candidates if column_key(c.name) == role]
    in_seconds = [c for c in candidates if c.unit in (None, "s")]
    for preferred in (plain, in_seconds, candidates):
        if len(preferred) == 1:
            return preferred[0]
    first, second = (column.name for column in candidates[:2])
    raise SeqkernError(
        f"{first} and {second} could both be the {role}. Leave one out: --ignore-column {quote(second)}."
    )


def _refuse_unplaced(sheet: Sheet, others: list[int], times: Times, repeats_files: bool, asked: bool) -> None:
    roles = times.columns.keys() - {"vowel_onset"}
    if len(roles) == 2:
        return

    def named_with(words: str) -> list[int]:
        named = (p for p in others if set(words.split("|")).intersection(words_of(sheet.header[p])))
        return [place for place in named if _holds_times(sheet, place)]

    suspects = named_with(f"{_BOUNDARY_WORDS}|duration|dur|length" if roles else _BOUNDARY_WORDS)
    if not roles and not suspects:
        # One time alone may be a fact about the file, unless it is a range or the file has several rows.
        moments = named_with(_MOMENT_WORDS)
        ranges = [p for p in moments if re.search(r"\d ?[-–] ?\d|\[", sheet.column(p)[0])]
        suspects = moments if repeats_files else ranges or _ordered_pair(sheet, moments)
    if repeats_files and not roles and not suspects:
        suspects = _ordered_pair(
            sheet, [p for p in others if sheet.keys[p] not in KNOWN_HEADERS and _holds_times(sheet, p)]
        )
    if roles == {"start"} and not asked and "onset" in words_of(times.columns["start"].name):
        # With nothing to end it, it may be an event inside the clip.
        suspects.append(times.columns["start"].place)
    if names := [quote(sheet.header[place]) for place in suspects]:
        first, last = (
            ["NAME", *names] if roles == {"start"} and suspects[0] not in times.places else [*names, "NAME"]
        )[:2]
        placing = f"--end-column {last}" if first == "NAME" else f"--start-column {first} --end-column {last}"
        raise SeqkernError(
            f"the column {names[0]} looks like a segment's time, but it is not clear which. Place it with {placing}, "
            f"with --time-unit if it is not in seconds; or pass --ignore-column {' --ignore-column '.join(names)}."
        )


def _ordered_pair(sheet: Sheet, places: list[int]) -> list[int]:
    """Two neighbouring columns of which the first varies and is always the smaller, as a start is."""

    def number(cell: str) -> float:
        amount = _AMOUNT.fullmatch(cell.replace(":", ""))
        return float(amount["number"].replace(",", ".")) if amount else float("nan")

    rows = [cells for _, cells in sheet.rows[:200]]
    for place in places:
        varies = len({cells[place] for cells in rows}) > 1
        if (
            place + 1 in places
            and varies
            and all(number(row[place]) < number(row[place + 1]) for row in rows)
        ):
            return [place, place + 1]
    return []
