"""Whole jobs from a cold start: `python -m benchmarks.whole_jobs [JOB...]`. Needs EmoDB and AN4."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.processes import RESULTS, SEQKERN, Run, timed
from seqkern.datasets.demo import write_letters
from seqkern.io.tables.csv_files import write_csv

Timings = Iterator[tuple[str, Run]]


def papers(folder: Path) -> Timings:
    """In this folder, so that the run can become the reference: remove results/cache first for a cold one."""
    if Path("results/cache").exists():
        sys.exit("results/cache exists, so this would not be a cold run.")
    tables = timed(SEQKERN, "reproduce", *(f"table{number}" for number in range(1, 9)))
    yield "Tables 1 to 8, EmoDB and AN4", tables
    rest = timed(SEQKERN, "reproduce", "reproduce-all")
    yield (
        "reproduce-all, those tables included",
        Run(round(tables.seconds + rest.seconds, 2), max(tables.peak_mb, rest.peak_mb), ""),
    )
    yield "reproduce-all with nothing to do", timed(SEQKERN, "reproduce", "reproduce-all")


def demo(folder: Path) -> Timings:
    yield "The demo (synthetic)", timed(SEQKERN, "reproduce", "--config", "corpora=demo", folder=folder)


def isolet(folder: Path) -> Timings:
    write_letters(folder / "isolet", count=2700)
    tables = [f"table{number}" for number in range(1, 5)]
    yield (
        "Tables 1 to 4, 2,700 synthetic letters",
        timed(SEQKERN, "reproduce", *tables, "--config", "isolet=isolet", folder=folder),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["papers", "demo", "isolet"]:
        with tempfile.TemporaryDirectory() as scratch:
            # Nothing is compiled, unpacked, aligned or synthesised yet.
            os.environ.update(NUMBA_CACHE_DIR=f"{scratch}/numba", SEQKERN_CACHE=f"{scratch}/cache")
            rows = [
                {"job": job, "seconds": run.seconds, "peak_mb": run.peak_mb}
                for job, run in globals()[name](Path(scratch))
            ]
        print(pd.DataFrame(rows).to_string(index=False), flush=True)
        write_csv(pd.DataFrame(rows), RESULTS / f"whole_jobs_{name}.csv")
