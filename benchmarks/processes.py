"""Timing commands as users run them."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SEQKERN = str(Path(sys.executable).with_name("seqkern"))
RESULTS = Path("results/benchmarks")


@dataclass(frozen=True)
class Run:
    """`peak_mb` is that of the largest single process. `error` is empty where the command succeeded."""

    seconds: float
    peak_mb: float
    error: str


def timed(*command: str | Path, folder: Path | None = None, check: bool = True) -> Run:
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        error = (
            (log.read().strip().rpartition("error: ")[2] or f"ended with status {status}") if status else ""
        )
    if error and check:
        raise RuntimeError(f"{command} failed: {error}")
    return Run(round(seconds, 2), round(usage.ru_maxrss / 1024), error)
