"""Time each hot path beside its peer, on the same input and threads, once their answers agree.

    python -m benchmarks.hot_paths [--only SUBSTRING] [--out FOLDER]

Compiled code is not reused from earlier runs. `compile_seconds` is the compiling that a row was the first to
need, and is no part of `seconds`. `peak_mb` is the most that our side allocated at once.
"""

import argparse
import importlib
import pkgutil
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
from numba.core import event
from threadpoolctl import threadpool_limits

from benchmarks import cases
from benchmarks.case import Case, Size
from benchmarks.chart import draw_ratios

SIZES: tuple[Size, ...] = ("small", "large")
THREADS = (1, 2)
# A call is repeated until it has taken this long in all, and its best time counts.
REPEAT_SECONDS = 0.7


def all_cases() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    return [case for name in names for case in importlib.import_module(f"{cases.__name__}.{name}").CASES]


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The shortest time of repeated calls, and the answer."""
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peak_mb(call: Callable[[], Any]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


@cache
def blas_peak(threads: int) -> float:
    """The float32 operations a second that this machine reaches on large square matrices."""
    square = np.random.default_rng(0).random((2048, 2048), dtype=np.float32)
    with threadpool_limits(threads):
        return 2 * len(square) ** 3 / best_time(lambda: square @ square)[0]


def measure(case: Case, size: Size) -> Iterator[dict[str, Any]]:
    """One row of the summary for each number of threads."""
    compiling: list[float] = []
    with event.install_timer("numba:compile", compiling.append), threadpool_limits(1):
        contest = case.prepare(size)
        contest.ours()
    if size == "small":
        contest.theirs()  # The peer's imports and compiling are not timed either.
    peer_seconds = np.inf
    for threads in THREADS:
        with threadpool_limits(threads):
            seconds, ours = best_time(contest.ours)
            their_seconds, theirs = best_time(contest.theirs)
            memory = peak_mb(contest.ours)
        contest.check(ours, theirs)
        peer_seconds = min(
            peer_seconds, their_seconds
        )  # A peer that more threads slow down keeps its better time.
        yield {
            "case": case.name,
            "size": size,
            "threads": threads,
            "peer": case.peer,
            "seconds": seconds,
            "peer_seconds": peer_seconds,
            "ratio": peer_seconds / seconds,
            "peak_mb": memory,
            "target": case.target if size == "large" else 1.0,
            "compile_seconds": sum(compiling),
            "blas_peak_percent": contest.flops and 100 * contest.flops / seconds / blas_peak(threads),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", default="", help="run the cases whose name or peer holds this text; other rows are kept"
    )
    parser.add_argument("--out", type=Path, default=Path("results/benchmarks"))
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as empty_cache:
        numba.config.CACHE_DIR = empty_cache
        chosen = [case for case in all_cases() if options.only.lower() in f"{case.name} {case.peer}".lower()]
        if not chosen:
            parser.error(f"no case matches {options.only!r}")
        for row in (row for case in chosen for size in SIZES for row in measure(case, size)):
            print(
                "{case}, {size}, {threads} thread(s): {seconds:.4f} s; {peer} {peer_seconds:.4f} s; "
                "{ratio:.1f}×".format(**row),
                flush=True,
            )
            rows.append(row)
    summary = pd.DataFrame(rows)
    if options.only and (options.out / "summary.csv").exists():
        both = pd.concat([pd.read_csv(options.out / "summary.csv"), summary])
        summary = both.drop_duplicates(["case", "peer", "size", "threads"], keep="last")
    options.out.mkdir(parents=True, exist_ok=True)
    summary.to_csv(options.out / "summary.csv", index=False, float_format="%.4g")
    draw_ratios(summary, options.out / "summary")
    print("BLAS peak:", ", ".join(f"{blas_peak(n) / 1e9:.0f} GFLOP/s on {n} thread(s)" for n in THREADS))


if __name__ == "__main__":
    main()
