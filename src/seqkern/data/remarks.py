"""What a user should know about data that is usable, but may not be what they meant."""

import unicodedata
from collections import Counter, defaultdict

from seqkern.core.messages import some
from seqkern.io.measuring import Row


def remarks(rows: list[Row]) -> list[str]:
    """Notes on scanned rows."""
    return [*_mixed_rates(rows), *_blanks(rows), *_look_alikes(rows), *_copies(rows)]


def _mixed_rates(rows: list[Row]) -> list[str]:
    rates = Counter(row["sample_rate"] for row in rows)
    counts = [f"{rate:,} Hz ({count:,})" for rate, count in sorted(rates.items())]
    return [f"Sample rates are mixed: {some(counts)}."] if len(rates) > 1 else []


def _blanks(rows: list[Row]) -> list[str]:
    blanks = {column: sum(not row[column] for row in rows) for column in ("speaker", "split", "fold")}
    return [
        f"No {column} is given for {count:,} of {len(rows):,}."
        for column, count in blanks.items()
        if 0 < count < len(rows)
    ]


def _look_alikes(rows: list[Row]) -> list[str]:
    """`Anger` beside `anger.`, or `3` beside `03`. They stay apart, since `A` and `a` can be two classes."""
    notes = []
    for column in ("label", "speaker"):
        spellings = defaultdict(list)
        for value in sorted({row[column] for row in rows} - {""}):
            spellings[unicodedata.normalize("NFKC", value).casefold().rstrip(".").lstrip("0")].append(value)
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
