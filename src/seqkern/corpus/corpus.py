"""The one form that every corpus takes, whatever it was read from."""

import hashlib
import json
import math
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.keys import key_of
from seqkern.core.messages import count_of, for_caller, printable, some
from seqkern.core.records import Array, Event, Framing, Recording, Utterance, Waveform, anonymous, take
from seqkern.corpus.duplicates import fold_ties
from seqkern.io.audio.waveforms import Channel, dither
from seqkern.io.files import write_text
from seqkern.io.folders import relative_path
from seqkern.io.frame_files import Reading, open_frames
from seqkern.io.rows import CHANNEL, COHORT, EVENTS, KEPT_SILENT, OWN_COLUMNS, READING, SKETCH, Row
from seqkern.io.series import mended, picked
from seqkern.io.tables.names import SPEAKER_HEADERS, column_key

TEXT_COLUMNS = ("path", "name", "label", "speaker", "split", "fold", "digest", "file_digest")
NUMBER_COLUMNS = ("start", "end", "vowel_onset", "duration", "sample_rate", "item")
MEASURED_COLUMNS = ("digest", "file_digest", "duration", "sample_rate")
# What a manifest calls `name`, since users' sheets have other uses for that word.
NAME_IN_MANIFEST = "sequence_name"
# Which DATA a row came from, where there were several.
CORPUS = "corpus"

# Goes before a user's column whose name the corpus's table needs for something else.
GIVEN = "given_"

_COUNTED = {"corpora": CORPUS, "classes": "label", "speakers": "speaker", "splits": "split", "folds": "fold"}
_MOST_COUNTS_SHOWN = 30
_SPELLED_OUT = dict.fromkeys(("spk", "spkr", "client", "id", "name"), "speaker") | {"subj": "subject"}


@dataclass(eq=False, repr=False)
class Corpus:
    """Sequences and what is known about them. `load_corpus` and `make_corpus` give one.

    Parameters
    ----------
    name : str
        A known corpus's name, or the stem of the user's file or folder.
    title : str
        What tables call it.
    synthetic : bool
        Whether any recording came from the demo synthesiser.
    table : DataFrame
        One row a sequence. `path`, `name`, `label`, `speaker`, `split` and `fold` are text, empty where unknown,
        and so are the source's own columns. `name` is unique and the same on any machine. `digest` hashes the
        decoded sequence and `file_digest` the whole file. `start`, `end`, `vowel_onset` and `duration` are seconds,
        NaN where absent. For frames, `duration` counts them and `sample_rate` is 0. `item` is the place in a file
        that holds many.
    sample_rate : int or None
        The analysis rate that suits the recordings; None for frames.
    n_features : int or None
        The width of ready-made frames; None for audio.
    origins : dict
        Where the "classes", "speakers", "splits" and "folds" came from.
    notes : list of str
        What a user should know about the data.
    sources : list of str
        Every file that was read, or looked for, and every folder that was listed.
    records : list of Utterance or None
        The sequences themselves, if they were given in memory.
    array_rate : int or None
        The sample rate of the audio that was given as plain arrays, if any was.
    columns : list of str or None
        The features' names, where the frames came with any.
    targets : dict
        For regression, each target's name, and the column of `table` that holds it.
    frame_rate : float or None
        For long series with events, the frames a second. Without it, their times count frames.

    Examples
    --------
    >>> corpus = seqkern.load_corpus("demo-letters")
    >>> corpus.table["speaker"].nunique()
    15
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
    records: list[Utterance] | None = None
    array_rate: int | None = None
    columns: list[str] | None = None
    targets: dict[str, str] = field(default_factory=dict)
    frame_rate: float | None = None

    def __repr__(self) -> str:
        return self.describe()

    def __len__(self) -> int:
        return len(self.table)

    @property
    def digest(self) -> str:
        """A hash of all contents and every column but `path`."""
        columns = {
            name: values for name, values in _columns(self.table).items() if name not in ("path", SKETCH)
        }
        return hashlib.sha256(json.dumps(columns, sort_keys=True).encode()).hexdigest()

    @property
    def key(self) -> str:
        """What results that were computed from this corpus are stored under."""
        framings = {repr([r.kind, r.framing.shift, r.framing.columns]) for r in self.records or []}
        # Columns are matched by name, so where their order differs it matters which sequence has which.
        orders = [record.framing.columns for record in self.records or []] if len(framings) > 1 else []
        return key_of(
            self.digest,
            self.sample_rate,
            sorted(framings),
            repr(orders),
            self.columns,
            [*self.targets.values()],
            self.frame_rate,
        )

    @property
    def labels(self) -> Array:
        """Each sequence's label, as text; or its numbers, one a target; or for a long recording, its events."""
        if self.targets:
            return self.table[list(self.targets.values())].to_numpy(float)
        if EVENTS in self.table:
            return self.table[EVENTS].map(lambda events: list(map(Event._make, events))).to_numpy()
        return np.array(self.table["label"].tolist())

    @property
    def seconds(self) -> Array:
        """How long each sequence is. For a series with no `frame_rate`, this counts frames."""
        return self.table["duration"].to_numpy() / (self.frame_rate or 1)

    @property
    def unit(self) -> str:
        """What the data calls one of its speakers, such as "subject" or "site"."""
        words = self.origins.get("unit", "speaker").removeprefix(GIVEN)
        noun = re.sub(r"_?id$" if words in SPEAKER_HEADERS else "$", "", words)
        noun = re.sub(r"_(id|name|no|number|code)$", "", noun).replace("_", " ")
        return _SPELLED_OUT.get(noun, noun)

    def column(self, name: str) -> str | None:
        """Find a column as a user might type its name.

        Parameters
        ----------
        name : str
            In any letter case, and with spaces or underscores.

        Returns
        -------
        str or None
            What `table` calls it, or None if it isn't there or is empty.
        """
        keys = (GIVEN + column_key(name), name, column_key(name))
        return next((key for key in keys if key in self.table and (self.table[key] != "").any()), None)

    def user_column(self, name: str, option: str) -> str:
        """Find a column of text that must be there.

        Parameters
        ----------
        name : str
            As for `column`.
        option : str
            The option that named it, for the error.

        Returns
        -------
        str
        """
        if (found := self.column(name)) in self.facts:
            return str(found)
        known = some([column.removeprefix(GIVEN) for column in self.facts], 50) or "none"
        raise SeqkernError(f"{option}: {self.title} has no values in a column {name}. Its columns: {known}.")

    @property
    def facts(self) -> list[str]:
        """The columns of `table` that came with the data and hold any text."""
        own = {"path", "name", *MEASURED_COLUMNS, *NUMBER_COLUMNS, *OWN_COLUMNS}
        return [column for column in self.table if column not in own and (self.table[column] != "").any()]

    def subset(self, rows: Any) -> Self:
        """Keep some of the sequences.

        Parameters
        ----------
        rows : array of int, slice or boolean mask
            The rows of `table` to keep.

        Returns
        -------
        Corpus
        """
        kept = np.arange(len(self))[rows]
        table = self.table.iloc[kept].reset_index(drop=True)
        return replace(self, table=table, records=self.records and take(self.records, kept))

    def sequences(self) -> list[Utterance]:
        """Give the sequences for prediction. Frames are read now, and audio when it is needed.

        Returns
        -------
        list of Utterance
            Records without speakers or onsets.
        """
        if COHORT not in self.table:
            return self._sequences()
        return [
            replace(r, cohort=name or None)
            for r, name in zip(self._sequences(), self.table[COHORT], strict=True)
        ]

    def _sequences(self) -> list[Utterance]:
        if self.records is not None:
            return anonymous(self.records)
        if self.sample_rate is None:
            framing = Framing(columns=self.columns)
            return [
                Utterance(frames, kind="frames", framing=framing)
                for frames in _frames(self.table, self.columns)
            ]
        return [Utterance(audio=sound, kind="audio") for sound in _sounds(self.table)]

    def utterances(self, rows: Any = None) -> list[Utterance]:
        """Give the sequences for training.

        Parameters
        ----------
        rows : array of int, slice or boolean mask, optional
            The rows of `table` to give. By default, all.

        Returns
        -------
        list of Utterance
            Records with their speakers and onsets, and with those that a fold must not part tied together.
        """
        corpus = self if rows is None else self.subset(rows)
        table = corpus.table
        onsets = _optional(table["vowel_onset"] - table["start"].fillna(0.0))
        facts = zip(corpus.sequences(), table["speaker"], onsets, fold_ties(table), strict=True)
        return [replace(r, speaker=speaker or None, onset=onset, tie=tie) for r, speaker, onset, tie in facts]

    def describe(self) -> str:
        """Say what the corpus holds, as `seqkern inspect` does.

        Returns
        -------
        str
            The classes, speakers and splits with their counts and origins, and then the notes.
        """
        lines = [headline(self)]
        has_events = EVENTS in self.table
        if self.sample_rate and not has_events:
            lines[0] += f", analysed at {self.sample_rate:,} Hz"
            if self.table["sample_rate"].min() > self.sample_rate:
                lines[0] += " unless the sounds lie higher"
        for name, values in zip(self.targets, self.labels.T, strict=False):
            lines.append(
                f"Target {name}: {values.min():g} to {values.max():g}, with a mean of {values.mean():.4g}"
            )
        if has_events:
            events = Counter(event.label for own in self.labels for event in own)
            lines += [
                f"Events: {events.total():,}, of {count_of(len(events), 'class', 'classes')}",
                *_counted(events),
            ]
        for key, column in _COUNTED.items():
            if column == "label" and (self.targets or has_events):
                continue
            heading = (plural(self.unit) if column == "speaker" else key).capitalize()
            if counts := Counter(filter(None, _texts(self.table, column))):
                origin = f", from {self.origins[key]}" if key in self.origins else ""
                lines += [f"{heading}: {len(counts):,}{origin}", *_counted(counts)]
            elif column in ("label", "speaker"):
                lines.append(f"{heading}: unknown")
        lines += [f"Note: {for_caller(note)}" for note in self.notes]
        return printable("\n".join(lines))

    def manifest(self, folder: Path | None) -> pd.DataFrame:
        """List the corpus as a manifest that reads back as the same corpus.

        Parameters
        ----------
        folder : path or None
            The folder that the manifest will lie in, from which its paths start. With None they are absolute.

        Returns
        -------
        DataFrame
        """
        sheet = self.table.drop(columns=[*MEASURED_COLUMNS, *OWN_COLUMNS, "name"], errors="ignore")
        if folder is not None:
            start = folder.resolve()
            sheet["path"] = [Path(relative_path(file, start)).as_posix() for file in sheet["path"]]
        sheet["item"] = sheet["item"].astype("Int64")
        sheet[NAME_IN_MANIFEST] = self.table["name"]
        unused = [name for name in NUMBER_COLUMNS if name in sheet and sheet[name].isna().all()]
        unused += [name for name in ("split", "fold") if (sheet[name] == "").all()]
        return sheet.drop(columns=unused)


def corpus_title(title: str, synthetic: bool) -> str:
    """The title, marked as synthetic unless it says so itself."""
    return f"{title} (synthetic)" if synthetic and "synthetic" not in title.lower() else title


def headline(corpus: Corpus) -> str:
    """The corpus's title, and how many sequences it has of what length."""
    title, durations = printable(corpus_title(corpus.title, corpus.synthetic)), corpus.table["duration"]
    if corpus.sample_rate is None:
        lengths = _range_of(durations, ",.0f") + (" frame" if durations.max() == 1 else " frames")
        names = printable(f": {some(corpus.columns)}") if corpus.columns else ""
        features = count_of(corpus.n_features or 0, "feature")
        return f"{title}: {count_of(len(corpus), 'sequence')} of {lengths}, {features} a frame{names}"
    kind = "segment" if corpus.table[["start", "end"]].notna().any(axis=None) else "recording"
    line = f"{title}: {count_of(len(corpus), kind)} of {_range_of(durations, '.2f')} s"
    seconds = durations.sum()
    total = f"{seconds:.1f} s" if seconds < 60 else f"{seconds / 60:,.1f} minutes"
    return line if len(corpus) == 1 else f"{line}, {total} in all"


def save_corpus(corpus: Corpus, path: Path) -> None:
    """Write a corpus of files for the workflow's jobs."""
    if not all(corpus.table["path"]):
        raise SeqkernError("Jobs on a cluster read the data from files, and these sequences are in memory.")
    write_text(
        path, json.dumps(vars(corpus) | {"table": _columns(corpus.table), "records": None}, allow_nan=False)
    )


def read_corpus(path: Path) -> Corpus:
    fields = json.loads(path.read_bytes())
    return Corpus(**fields | {"table": table_of(fields["table"])})


def table_of_rows(rows: list[Row]) -> pd.DataFrame:
    """Measured rows as a corpus's table, without the keys that start with an underscore."""
    own = (column for row in rows for column in row if not column.startswith("_"))
    columns = dict.fromkeys([*TEXT_COLUMNS, *NUMBER_COLUMNS, *own])
    return table_of({c: [row.get(c, None if c in NUMBER_COLUMNS else "") for row in rows] for c in columns})


def table_of(columns: dict[str, list[Any]]) -> pd.DataFrame:
    """Columns of text, and of numbers with None where one is absent, as a corpus's table."""
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=float if name in NUMBER_COLUMNS else object)
            for name, values in columns.items()
        }
    )


def plural(unit: str) -> str:
    return {"person": "people", "child": "children"}.get(unit) or re.sub(r"(?<=[^aeiou])y$", "ie", unit) + (
        "es" if unit.endswith(("s", "x", "ch", "sh")) else "s"
    )


def _counted(counts: Counter[str]) -> list[str]:
    shown = some([f"{value} ({count:,})" for value, count in sorted(counts.items())], _MOST_COUNTS_SHOWN)
    return textwrap.wrap(shown, 100, initial_indent="  ", subsequent_indent="  ")


def _range_of(values: pd.Series, spec: str) -> str:
    least, most = format(values.min(), spec), format(values.max(), spec)
    return least if least == most else f"{least} to {most}"


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        name: _optional(values) if name in NUMBER_COLUMNS else values.tolist()
        for name, values in table.items()
    }


def _optional(numbers: pd.Series) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _texts(table: pd.DataFrame, column: str) -> list[str]:
    return table[column].tolist() if column in table else [""] * len(table)


def _frames(table: pd.DataFrame, columns: list[str] | None) -> list[Array]:
    files = list(zip(table["path"], _texts(table, READING), strict=True))
    readers = {(path, how): open_frames(Path(path), Reading.from_text(how)) for path, how in set(files)}
    return [
        mended(picked(readers[file](item), columns))[0]
        for file, item in zip(files, table["item"], strict=True)
    ]


def _sounds(table: pd.DataFrame) -> list[Recording | Waveform]:
    places = zip(table["path"], _optional(table["start"]), _optional(table["end"]), strict=True)
    sounds: list[Recording | Waveform] = [
        Channel(*place, int(channel)) if channel else Recording(*place)
        for place, channel in zip(places, _texts(table, CHANNEL), strict=True)
    ]
    for row in np.flatnonzero(_texts(table, KEPT_SILENT)):
        silence = table.iloc[row]
        sounds[row] = dither(silence["duration"], int(silence["sample_rate"]), int(silence["digest"], 16))
    return sounds
