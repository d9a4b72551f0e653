"""DataFrames and files of frames that come from Python, with the columns that their corpus would have."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Frames, Utterance
from seqkern.io.frame_columns import choose_features, traits_of
from seqkern.io.frame_files import Reading, is_frames, open_frames
from seqkern.io.frame_tables import table_of_dataframe
from seqkern.io.series import Series, series_of


def is_dataframe(item: Any) -> bool:
    return hasattr(item, "columns") and hasattr(item, "iloc")


def with_features(
    records: list[Utterance],
    labels: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
    wanted: Sequence[str] | None = None,
) -> tuple[list[Utterance], list[str]]:
    """The records with their tables as `Frames` of features, and notes. The rest is as for `choose_features`."""
    found = {
        row: series for row, record in enumerate(records) if (series := _series(record.data)) is not None
    }
    traits = {row: each for row, series in found.items() if (each := traits_of(series))}
    if empty := found.keys() - traits.keys():
        raise SeqkernError(f"Sequence {min(empty)} has no rows, or no column of numbers.")
    if not found:
        return records, []
    features = choose_features(
        list(traits.values()), labels and [labels[row] for row in found], ignore, keep, wanted
    )
    records = list(records)
    for row, series in found.items():
        try:
            records[row] = replace(records[row], data=Frames(features.of(series), columns=features.columns))
        except SeqkernError as error:
            raise SeqkernError(f"Sequence {row} {error}") from None
    return records, features.notes


def _series(item: Any) -> Series | None:
    if isinstance(item, str | os.PathLike) and is_frames(os.fspath(item)):
        return open_frames(Path(item), Reading())(math.nan)
    if not is_dataframe(item) and hasattr(item, "columns") and hasattr(item, "to_pandas"):
        item = item.to_pandas()
    return series_of(table_of_dataframe(item.reset_index(drop=True))) if is_dataframe(item) else None
