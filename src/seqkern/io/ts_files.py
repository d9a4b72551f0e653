"""The .ts format of the UEA and UCR archives: one sequence a line, with colons between dimensions."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.io.text import read_lines


class Case(NamedTuple):
    """One sequence, still as text. The label is empty where the file has none."""

    values: str
    label: str


def is_ts(path: str | Path) -> bool:
    return str(path).lower().endswith(".ts")


def read_cases(path: Path) -> list[Case]:
    lines = [line for _, line in read_lines(path) if line[0] not in "#%"]
    header = [line.lower().split()[:2] for line in lines if line[0] == "@"]
    if ["@data"] not in header:
        raise SeqkernError(f"{path}: no @data line, so this is not a UEA .ts file.")
    if ["@timestamps", "true"] in header:
        raise SeqkernError(f"{path}: has time stamps. Resample it to even steps first.")
    if ["@targetlabel", "true"] in header:
        raise SeqkernError(f"{path}: has regression targets, not classes.")
    data = [line for line in lines if line[0] != "@"]
    if ["@classlabel", "true"] not in header:
        return [Case(line, "") for line in data]
    return [Case(values, label.strip()) for values, _, label in (line.rpartition(":") for line in data)]


def frames_of(case: Case) -> Array:
    """`(n_frames, n_features)`, less the missing values that pad a short sequence's end."""
    try:
        series = [np.array(text.replace("?", "nan").split(","), float) for text in case.values.split(":")]
    except ValueError as error:
        raise SeqkernError("holds a value that is not a number.") from error
    if len({len(values) for values in series}) > 1:
        raise SeqkernError("its dimensions differ in length.")
    frames = np.column_stack(series)
    return frames[: np.flatnonzero(~np.isnan(frames).all(axis=1)).max(initial=-1) + 1]
