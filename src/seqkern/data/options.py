"""How to read DATA. Free of NumPy and pandas, so that the command line and the Snakefile can import it."""

import os
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from seqkern.core.schema import validate


class DataOptions(BaseModel):
    """The options that every command takes beside DATA.

    Attributes:
        pattern: Takes columns from each file's relative path, as in `{label}_{speaker}_*`.
        label_column: The column that holds the classes.
        speaker_column: The column that holds the speakers.
        audio_root: The folder that the paths in a manifest or a `wav.scp` start from.
        relabel: Old label to new. Two old labels with the same new one are merged.
        where: Conditions that a row must all meet, each `COLUMN=V1,V2` or `COLUMN!=V1,V2`.
        skip_unusable: Leave unusable files out, with a note, instead of refusing.
        folders_are_classes: Take folders for classes even where they are named like speakers.
        labelled: Whether every sequence needs a label.
        isolet: The folder of the user's copy of ISOLET.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    pattern: str | None = None
    label_column: str | None = None
    speaker_column: str | None = None
    audio_root: str | None = None
    relabel: dict[str, str] = {}
    where: list[str] = []
    skip_unusable: bool = False
    folders_are_classes: bool = False
    labelled: bool = True
    isolet: str | None = None


def data_options(options: DataOptions | None, changes: Mapping[str, Any]) -> DataOptions:
    """`options`, or the defaults, with the `changes` that a caller typed."""
    values = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in changes.items()
    }
    if isinstance(values.get("where"), str):
        values["where"] = [values["where"]]
    return validate(
        DataOptions, (options.model_dump() if options else {}) | values, "The way of reading the data"
    )
