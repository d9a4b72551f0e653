"""The one form that every corpus takes, whatever it was read from."""

import hashlib
import json
import math
import os
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from seqkern.corpora.frame_files import open_frames
from seqkern.files import write_text
from seqkern.sequences import Array, Recording, Utterance

TEXT_COLUMNS = ("path", "name", "label", "speaker", "split", "fold", "digest", "file_digest")
NUMBER_COLUMNS = ("start", "end", "vowel_onset", "duration", "sample_rate", "item")
MEASURED_COLUMNS = ("digest", "file_digest", "duration", "sample_rate")
# What a manifest calls `name`, since users' sheets have other uses for that word.
NAME_IN_MANIFEST = "sequence_name"

_COUNTED = {"classes": "label", "speakers": "speaker", "splits": "split", "folds": "fold"}
_MOST_COUNTS_SHOWN = 30


@dataclass(eq=False)
class Corpus:
    """Sequences and what is known about them.

    Attributes:
        name: A known corpus's name, or the stem of the user's file or folder.
        title: What tables call it.
        synthetic: Whether any recording came from the demo synthesiser.
        table: One row a sequence: `TEXT_COLUMNS` (empty where unknown), `NUMBER_COLUMNS` (NaN where absent),
            then the source's own columns as text. `name` is unique and the same on any machine. `digest`
            hashes the decoded sequence and `file_digest` the whole file. Times are seconds in the recording.
            For frames, `duration` counts them and `sample_rate` is 0. `item` is the index in a .ts file.
        sample_rate: The analysis rate that suits the recordings; None for frames.
        n_features: The width of ready-made frames; None for audio.
        origins: Where the "classes", "speakers", "splits" and "folds" came from.
        sources: Every file that was read, or looked for, and every folder that was listed.
    """

    name: str
    title: str
    synthetic: bool
    table: pd.DataFrame
    sample_rate: int | None
    n_features: int | None = None
    origins: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def digest(self) -> str:
        """A hash of all contents and every column but `path`."""
        columns = {name: values for name, values in self._columns().items() if name != "path"}
        return hashlib.sha256(json.dumps(columns, sort_keys=True).encode()).hexdigest()

    def subset(self, rows: Any) -> Self:
        """The same corpus with only `rows`: positions, a slice or a mask."""
        return replace(self, table=self.table.iloc[np.arange(len(self))[rows]].reset_index(drop=True))

    def utterances(self, rows: Any = None) -> list[Utterance]:
        """The sequences as estimators take them. Frames are read now, audio when it is needed."""
        table = (self if rows is None else self.subset(rows)).table
        speakers = [speaker or None for speaker in table["speaker"]]
        onsets = _optional(table["vowel_onset"] - table["start"].fillna(0.0))
        if self.sample_rate is None:
            return [
                Utterance(data=frames, speaker=speaker, onset=onset)
                for frames, speaker, onset in zip(_frames(table), speakers, onsets, strict=True)
            ]
        recordings = map(Recording, table["path"], _optional(table["start"]), _optional(table["end"]))
        return [
            Utterance(audio=recording, speaker=speaker, onset=onset)
            for recording, speaker, onset in zip(recordings, speakers, onsets, strict=True)
        ]

    def describe(self) -> str:
        """Classes, speakers and splits with their counts and origins, then the notes, as plain text."""
        lines = [f"{self.title}{' (synthetic)' if self.synthetic else ''}: {self._extent()}"]
        for plural, column in _COUNTED.items():
            counts = self.table[column].value_counts().sort_index().drop("", errors="ignore")
            if len(counts):
                shown = [f"{value} ({count:,})" for value, count in counts[:_MOST_COUNTS_SHOWN].items()]
                if len(counts) > len(shown):
                    shown.append(f"and {len(counts) - len(shown):,} more")
                origin = f", from {self.origins[plural]}" if plural in self.origins else ""
                lines.append(f"{plural.capitalize()}: {len(counts):,}{origin}")
                lines += textwrap.wrap(", ".join(shown), 100, initial_indent="  ", subsequent_indent="  ")
            elif column in ("label", "speaker"):
                lines.append(f"{plural.capitalize()}: unknown")
        lines += [f"Note: {note}" for note in self.notes]
        # A file's name could otherwise send control codes to the terminal.
        return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in "\n".join(lines))

    def save(self, path: str | Path) -> None:
        write_text(Path(path), json.dumps(vars(self) | {"table": self._columns()}, allow_nan=False))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        fields = json.loads(Path(path).read_bytes())
        return cls(**fields | {"table": table_of(fields["table"])})

    def manifest(self, folder: Path | None) -> pd.DataFrame:
        """A sheet for `write_csv` that reads back as this corpus. Paths start at `folder`, if any."""
        sheet = self.table.drop(columns=[*MEASURED_COLUMNS, "name"])
        if folder is not None:
            start = folder.resolve()
            sheet["path"] = [Path(os.path.relpath(file, start)).as_posix() for file in sheet["path"]]
        sheet["item"] = sheet["item"].astype("Int64")
        sheet[NAME_IN_MANIFEST] = self.table["name"]
        unused = [name for name in NUMBER_COLUMNS if name in sheet and sheet[name].isna().all()]
        unused += [name for name in ("split", "fold") if (sheet[name] == "").all()]
        return sheet.drop(columns=unused)

    def _columns(self) -> dict[str, list[Any]]:
        return {
            name: _optional(values) if name in NUMBER_COLUMNS else values.tolist()
            for name, values in self.table.items()
        }

    def _extent(self) -> str:
        durations = self.table["duration"]
        if self.sample_rate is None:
            lengths = f"{durations.min():,.0f} to {durations.max():,.0f} frames"
            return f"{len(self):,} sequences of {lengths}, {self.n_features} features a frame"
        kind = "segment" if self.table[["start", "end"]].notna().any(axis=None) else "recording"
        return (
            f"{len(self):,} {kind}{'s' * (len(self) != 1)} of "
            f"{durations.min():.2f} to {durations.max():.2f} s, "
            f"{durations.sum() / 60:,.1f} minutes in all, analysed at {self.sample_rate:,} Hz"
        )


def table_of(columns: dict[str, list[Any]]) -> pd.DataFrame:
    """Columns of text, and of numbers with None where one is absent, as a corpus's table."""
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=float if name in NUMBER_COLUMNS else object)
            for name, values in columns.items()
        }
    )


def _optional(numbers: pd.Series) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _frames(table: pd.DataFrame) -> list[Array]:
    readers = {path: open_frames(Path(path)) for path in set(table["path"])}
    return [readers[path](item) for path, item in zip(table["path"], table["item"], strict=True)]
