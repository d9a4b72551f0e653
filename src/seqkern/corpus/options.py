"""How to read DATA. Free of NumPy and pandas, so that the command line and the Snakefile can import it."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from seqkern.core.schema import validate

# Goes before an option that says how to read the test data alone.
TEST_PREFIX = "test_"


class DataOptions(BaseModel):
    """The options that every command takes beside DATA.

    Attributes:
        pattern: Takes columns from each file's relative path, as in `{label}_{speaker}_*`.
        label_column: The column that holds the classes.
        speaker_column: The column that holds the speakers.
        path_column: The column of a manifest that names the files.
        start_column: The column that holds the segments' starts.
        end_column: The column that holds their ends.
        time_unit: The unit of the times whose header names none.
        id_column: The columns that tell a long table's sequences apart.
        ignore_column: Columns of a manifest, or of frames, to go without.
        keep_column: Columns of frames that are features although they don't look it.
        join: Further tables of facts, by speaker or by file.
        decimal: The decimal mark in tables of frames, where it could be either.
        transpose: The .npy files are `(n_features, n_frames)`.
        keep_silent: Silence is a class, and not a fault.
        audio_root: The folder that the paths in a manifest or a `wav.scp` start from.
        relabel: Old label to new. Two old labels with the same new one are merged.
        where: Conditions that a row must all meet, each `COLUMN=V1,V2` or `COLUMN!=V1,V2`.
        skip_unusable: Leave unusable files out, with a note, instead of refusing.
        folders_are_classes: Take folders for classes even where they are named like speakers.
        labelled: Whether every sequence needs a label.
        numbers: The columns that are to be predicted as numbers, and so are neither times nor features.
        find_copies: Whether to look for recordings that were rescaled or encoded again, which predicting needn't.
        trained_columns: The features that a model takes, which are then not chosen afresh.
        isolet: The folder of the user's copy of ISOLET.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    pattern: str | None = None
    label_column: str | None = None
    speaker_column: str | None = None
    path_column: str | None = None
    start_column: str | None = None
    end_column: str | None = None
    time_unit: Literal["s", "ms", "us", "min", "samples"] | None = None
    id_column: list[str] = []
    ignore_column: list[str] = []
    keep_column: list[str] = []
    join: list[str] = []
    decimal: Literal[".", ","] | None = None
    transpose: bool = False
    keep_silent: bool = False
    audio_root: str | None = None
    relabel: dict[str, str] = {}
    where: list[str] = []
    skip_unusable: bool = False
    folders_are_classes: bool = False
    labelled: bool = True
    numbers: list[str] = []
    find_copies: bool = True
    trained_columns: list[str] | None = None
    isolet: str | None = None


def data_options(options: DataOptions | None, changes: Mapping[str, Any]) -> DataOptions:
    """`options`, or the defaults, with the `changes` that a caller typed."""
    values = {key: _plain(value) for key, value in changes.items()}
    for key, field in DataOptions.model_fields.items():
        if field.annotation == list[str] and isinstance(values.get(key), str | int):
            values[key] = [values[key]] if values[key] != "" else []
    return validate(
        DataOptions, (options.model_dump() if options else {}) | values, "The way of reading the data"
    )


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
