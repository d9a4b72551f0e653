"""What every layout's reader gives: rows that name sequences, none of which has been read yet."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.io import limits
from seqkern.io.folders import relative_path
from seqkern.io.rows import CHANNEL, SEQUENCE_ID, Row
from seqkern.io.tables.names import AUDIO_SUFFIXES, VIDEO_SUFFIXES, words_of

SPLITS = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev")
    | dict.fromkeys(("test", "testing", "eval", "evaluation"), "test")
)

_SHOWN_IN_A_REFUSAL, _SHOWN_AS_SKIPPED, _MOST_CAUSES = 5, 100, 25
_REMEDIES = {
    "missing.": "Paths were taken from {root}. A manifest's can start elsewhere, with --audio-root.",
    "silent.": "If silence is a class, pass --keep-silent.",
    "has no label.": "Label them, or leave them out with --where 'label!='.",
    "the recording ends at": (
        "Times are taken for seconds. Pass --time-unit ms or --time-unit samples if they are not, or "
        "--ignore-column with each time's column if the files are already cut."
    ),
    "its split is": "Put numbered parts in a column called fold, or pass --ignore-column split.",
}


@dataclass
class Listing:
    """A corpus in the making. `origins`, `notes` and `sources` are as in `Corpus`.

    Attributes:
        root: The folder that paths are relative to, for patterns and messages.
        problems: One line for each sequence that can't be used, and so is not in `rows`.
        missing: Recordings that the published corpus has and this copy lacks.
        advice: What to do if the rows turn out to have no labels.
        features: The columns of the frames that are used, where they have names.
        ignored: The keys of the columns that were found and left out.
        rejected_labels: The classes that `problems` belong to.
        applied: The options that went into it. They count as honoured only if it is used.
    """

    title: str
    root: Path
    rows: list[Row]
    origins: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    advice: str = (
        "Name the column that holds them with --label-column, or take them from paths with --pattern."
    )
    synthetic: bool = False
    features: list[str] | None = None
    ignored: set[str] = field(default_factory=set)
    rejected_labels: set[str] = field(default_factory=set)
    applied: set[str] = field(default_factory=set)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row if column[0] != "_"))

    def relative(self, row: Row) -> str:
        return row["path"] and relative_path(row["path"], self.root).replace(os.sep, "/")

    def reject(self, cause_of: Callable[[Row], str | None]) -> None:
        """Move each row for which `cause_of` gives a cause from `rows` to `problems`."""
        judged = [(row, cause_of(row)) for row in self.rows]
        self.rows = [row for row, cause in judged if not cause]
        self.rejected_labels |= {row.get("label", "") for row, cause in judged if cause}
        self.problems += [f"{self.relative(row)}{part_of(row)}: {cause}" for row, cause in judged if cause]


@dataclass(frozen=True)
class Tree:
    """The files at any depth under `root`, sorted, and the folders that were listed to find them."""

    root: Path
    files: list[Path]
    folders: list[str]

    @property
    def audio(self) -> list[Path]:
        suffixes = AUDIO_SUFFIXES | VIDEO_SUFFIXES
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def listing(self, rows: list[Row], **origins: str) -> Listing:
        return Listing(self.root.name, self.root, rows, origins, sources=list(self.folders))

    def recordings(self, stem: re.Pattern[str]) -> dict[str, Path]:
        """Audio files by their stems, for those that match. Of two with one stem, the first."""
        return {file.stem: file for file in reversed(self.audio) if stem.fullmatch(file.stem)}

    def is_one_folder_of(self, stem: re.Pattern[str]) -> bool:
        """Whether all audio files are named so and lie side by side, not sorted into folders by the user."""
        audio = self.audio
        return len({file.parent for file in audio}) == 1 and all(stem.fullmatch(file.stem) for file in audio)


def walk(root: Path) -> Tree:
    """Everything under `root` that is not hidden. Links are followed, except back up to where they lie."""
    files: list[Path] = []
    folders: list[str] = []
    waiting: list[tuple[Path, tuple[Path, ...]]] = [(root, ())]
    while waiting:
        folder, above = waiting.pop()
        if (real := folder.resolve()) in above:
            continue
        folders.append(str(folder))
        try:
            entries = [entry for entry in os.scandir(folder) if not is_hidden(entry.name)]
            waiting += [(folder / entry.name, (*above, real)) for entry in entries if entry.is_dir()]
            files += [folder / entry.name for entry in entries if not entry.is_dir()]
        except OSError as error:
            raise SeqkernError(f"{error.filename}: {error.strerror}.") from error
        if len(files) + len(folders) > limits.MAX_ROWS:
            raise SeqkernError(f"{root}: holds more than the limit of {limits.MAX_ROWS:,} files.")
    return Tree(root, sorted(files, key=str), sorted(folders))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def split_of(name: str) -> str | None:
    """The split that a name stands for, also with more to it, as in `dev_clean` or `train-other-500`."""
    return next((SPLITS[word] for word in words_of(name) if word in SPLITS), None)


def part_of(row: Row) -> str:
    """What follows a file's name to say which part of it is meant: `@0.5-1.25`, `#3` or nothing."""
    if "item" in row:
        return f"#{row.get(SEQUENCE_ID) or format(row['item'], '.10g')}"
    channel = f":{row[CHANNEL]}" if row.get(CHANNEL) else ""
    if "start" in row or "end" in row:
        return f"{channel}@{row.get('start', 0):.10g}-{format(row['end'], '.10g') if 'end' in row else ''}"
    return channel


def settle_problems(listing: Listing, skip_unusable: bool) -> None:
    """Refuse a listing that has problems, or note them if they are to be skipped."""
    count, total = len(listing.problems), len(listing.problems) + len(listing.rows)
    if total == 0:
        raise SeqkernError(f"{listing.title} holds no sequences.")
    if not count:
        return
    if listing.rows and skip_unusable:
        listing.notes.append(
            f"Skipped {count:,} of {total:,} as unusable:\n{_grouped(listing, _SHOWN_AS_SKIPPED)}"
        )
        if lost := listing.rejected_labels - {"", *(row["label"] for row in listing.rows)}:
            listing.notes.append(f"That leaves nothing of these classes: {some(sorted(lost))}.")
        return
    advice = " Mend them, or pass --skip-unusable to go on without them." if listing.rows else ""
    raise SeqkernError(
        f"{listing.title}: {count:,} of {total:,} can't be used.{advice}\n{_grouped(listing, _SHOWN_IN_A_REFUSAL)}"
    )


def _grouped(listing: Listing, most: int) -> str:
    groups = defaultdict(list)
    for problem in listing.problems:
        cause = problem.partition(": ")[2]
        known = next((start for start in _REMEDIES if f": {start}" in problem), None)
        # Causes that differ only in a value count as one.
        groups[known or re.sub(r"(?<= is )\S+|[\d.,]+", "", cause)[:40]].append(problem)
    parts = []
    for cause, problems in groups.items():
        remedy = [_REMEDIES[cause].format(root=listing.root)] if cause in _REMEDIES else []
        parts.append("\n".join([*remedy, "  " + some(problems, most, "\n  ")]))
    # Those with no remedy of their own come first, under the general one.
    parts.sort(key=lambda part: not part.startswith(" "))
    return some(parts, _MOST_CAUSES, "\n").encode(errors="backslashreplace").decode()
