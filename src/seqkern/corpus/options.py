"""How to read DATA. Free of NumPy and pandas, so that the command line and the Snakefile can import it.

An option is honoured or refused. Whatever applies one records that, and `honouring` refuses the rest.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict

from seqkern.core.errors import SeqkernError
from seqkern.core.flags import flag_of
from seqkern.core.schema import validate

# Goes before an option that says how to read the test data alone.
TEST_PREFIX = "test_"

_applied: ContextVar[set[str] | None] = ContextVar("applied", default=None)


@dataclass(frozen=True)
class Offer:
    """Marks an option that users give: what --help shows of it, and the data that it is `meant_for`."""

    metavar: str | None
    help: str
    meant_for: str


_FILES, _LISTED, _MANIFEST = "files", "files or a long table", "a manifest"


class DataOptions(BaseModel):
    """The options that every command takes beside DATA, and those that the code sets for itself.

    Attributes:
        labelled: Whether every sequence needs a label.
        numbers: The columns that are to be predicted as numbers, and so are neither times nor features.
        find_copies: Whether to look for recordings that were rescaled or encoded again, which predicting needn't.
        trained_columns: The features that a model takes, which are then not chosen afresh.
        isolet: The folder of the user's copy of ISOLET.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    pattern: Annotated[
        str | None, Offer("PATTERN", "Fields in each relative path, as in '{label}_{speaker}_*.wav'.", _FILES)
    ] = None
    label_column: Annotated[str | None, Offer("NAME", "The column that holds the classes.", _LISTED)] = None
    speaker_column: Annotated[str | None, Offer("NAME", "The column that holds the speakers.", _LISTED)] = (
        None
    )
    path_column: Annotated[str | None, Offer("NAME", "The column that names the files.", _MANIFEST)] = None
    start_column: Annotated[
        str | None, Offer("NAME", "The column that holds the segments' starts.", _MANIFEST)
    ] = None
    end_column: Annotated[
        str | None, Offer("NAME", "The column that holds the segments' ends.", _MANIFEST)
    ] = None
    time_unit: Annotated[
        Literal["s", "ms", "us", "min", "samples"] | None,
        Offer(
            "UNIT",
            "For times whose header names none: s, ms, us, min or samples.",
            "a manifest with times whose header names no unit",
        ),
    ] = None
    id_column: Annotated[
        list[str], Offer("NAME", "A column that tells a long table's sequences apart.", "a long table")
    ] = []
    ignore_column: Annotated[
        list[str],
        Offer(
            "NAME", "Go without this column of a manifest, or of frames.", "a manifest, or frames in columns"
        ),
    ] = []
    keep_column: Annotated[
        list[str],
        Offer("NAME", "Use this column of frames, although it looks like no feature.", "frames in columns"),
    ] = []
    join: Annotated[list[str], Offer("FILE", "A second table of facts, by speaker or by file.", _LISTED)] = []
    audio_root: Annotated[
        str | None,
        Offer("DIR", "The folder that a manifest's paths start from.", "a manifest or a Kaldi folder"),
    ] = None
    relabel: Annotated[
        dict[str, str], Offer("OLD=NEW", "Rename or merge labels.", "files or a long table with labels")
    ] = {}
    where: Annotated[list[str], Offer("COLUMN=V1,V2", "Keep these rows only; != drops them.", _LISTED)] = []
    decimal: Annotated[
        Literal[".", ","] | None,
        Offer("MARK", "The decimal mark in tables of frames: . or ,", "tables of frames in text files"),
    ] = None
    transpose: Annotated[
        bool, Offer(None, "The .npy files are (n_features, n_frames).", "frames in .npy files")
    ] = False
    keep_silent: Annotated[bool, Offer(None, "Silence is a class, and not a fault.", "clips of audio")] = (
        False
    )
    skip_unusable: Annotated[bool, Offer(None, "Go on without files that can't be used.", _LISTED)] = False
    folders_are_classes: Annotated[
        bool,
        Offer(
            None,
            "Take folders for classes, even if they are named like speakers.",
            "a folder whose subfolders give the classes",
        ),
    ] = False

    labelled: bool = True
    numbers: list[str] = []
    find_copies: bool = True
    trained_columns: list[str] | None = None
    isolet: str | None = None

    def given(self, *names: str) -> set[str]:
        """Those of these options that are set."""
        return set(self.model_dump(include=set(names), exclude_defaults=True))


DEFAULTS = DataOptions()
OFFERS: dict[str, Offer] = {
    name: field.metadata[0] for name, field in DataOptions.model_fields.items() if field.metadata
}


def data_options(options: DataOptions | None, changes: Mapping[str, Any]) -> DataOptions:
    """`options`, or the defaults, with the `changes` that a caller typed."""
    values = {key: _plain(value) for key, value in changes.items()}
    for key, field in DataOptions.model_fields.items():
        if field.annotation == list[str] and isinstance(values.get(key), str | int):
            values[key] = [values[key]] if values[key] != "" else []
    return validate(
        DataOptions, (options.model_dump() if options else {}) | values, "The way of reading the data"
    )


@contextmanager
def honouring(typed: Mapping[str, Any], apart: bool = False) -> Iterator[None]:
    """Refuse each of the options that the user `typed` if nothing that is read in the block applies it.

    The names may start with `TEST_PREFIX`. Of blocks inside one another, only the outermost checks, and
    one that is `apart`.
    """
    if _applied.get() is not None and not apart:
        yield
        return
    applied: set[str] = set()
    token = _applied.set(applied)
    try:
        yield
    finally:
        _applied.reset(token)
    record_applied(applied)
    if unused := [
        f"{flag_of(key)} is for {OFFERS[name].meant_for}, and does nothing for this data."
        for key, value in typed.items()
        if (name := key.removeprefix(TEST_PREFIX)) in OFFERS.keys() - applied and _plain(value)
    ]:
        raise SeqkernError(" ".join([*unused, "Go without them." if unused[1:] else "Go without it."]))


def record_applied(names: Iterable[str]) -> None:
    """Tell `honouring` that these options have been applied."""
    if (applied := _applied.get()) is not None:
        applied.update(names)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
