"""What a user should know about data that is usable, but may not be what they meant."""

import math
import re
import unicodedata
from collections import Counter, defaultdict

from seqkern.core.messages import some
from seqkern.io.names import number_in
from seqkern.io.rows import Row

_MANY_NUMBERS = 10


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
    for column in ("label", "speaker")[not of_classes :]:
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
