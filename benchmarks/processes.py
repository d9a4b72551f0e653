"""Timing commands as users run them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SEQKERN = str(Path(sys.executable).with_name("seqkern"))
RESULTS = Path("results/benchmarks")
# On Linux a process inherits its parent's peak memory, so a small one starts the command and measures it.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(status, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Run:
    """`peak_mb` is that of the largest single process. `error` is empty where the command succeeded."""

    seconds: float
    peak_mb: float
    error: str


def timed(
    *command: str | Path,
    folder: Path | None = None,
    check: bool = True,
    environment: dict[str, str] | None = None,
) -> Run:
    launched = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command],
        cwd=folder,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
        check=True,
    )
    status, seconds, peak_kb = map(float, launched.stdout.split())
    message = launched.stderr.strip().rpartition("error: ")[2]
    error = (message or f"ended with status {status:.0f}") if status else ""
    if error and check:
        raise RuntimeError(f"{command} failed: {error}")
    return Run(round(seconds, 2), round(peak_kb / 1024), error)
