"""Printing predictions as they come."""

import json
import sys
from collections.abc import Iterable
from typing import Any

import pandas as pd

from seqkern.evaluation.answers import beside
from seqkern.io.tables import write_csv


def print_csv(batches: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> None:
    for index, batch in enumerate(batches):
        write_csv(beside(*batch), sys.stdout, header=index == 0)


def print_json(batches: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> None:
    for index, (rows, shares) in enumerate(batches):
        pairs = zip(
            json.loads(rows.to_json(orient="records")),
            shares.to_dict("records") or [{}] * len(rows),
            strict=True,
        )
        lines = [
            json.dumps(row | ({"probabilities": share} if share else {}), ensure_ascii=False)
            for row, share in pairs
        ]
        print(",\n" if index else "[\n", ",\n".join(lines), sep="", end="")
    print("\n]")


def print_events(parts: Iterable[list[dict[str, Any]]], columns: list[str]) -> None:
    """Each part is flushed, so that whoever reads a pipe has it at once. With no events, `columns` is the header."""
    started = False
    for rows in filter(None, parts):
        write_csv(pd.DataFrame(rows), sys.stdout, header=not started)
        sys.stdout.flush()
        started = True
    if not started:
        print(",".join(columns))
