"""What the commands print: answers as they come, and the methods."""

import json
import sys
from collections.abc import Iterable
from typing import Any

import pandas as pd

from seqkern.io.tables.csv_files import write_csv
from seqkern.methods.catalogue import built_in, find_method
from seqkern.models.heads import beside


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


def describe_methods(name: str | None) -> str:
    if name is None:
        width = max(map(len, built_in()))
        return "\n".join(f"{key:{width}}  {method.summary}" for key, method in sorted(built_in().items()))
    from seqkern.methods.steps import build_pipeline

    method = find_method(name)
    lines = [method.summary]
    for step, (_, estimator) in zip(method.steps, build_pipeline(method.steps).steps, strict=True):
        lines.append(f"\n{step.name} ({step.use})")
        lines += [
            f"  {step.name}.{key} = {value!r}" for key, value in estimator.get_params(deep=False).items()
        ]
    return "\n".join(lines)
