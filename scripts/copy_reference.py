"""Copy a finished run on the real corpora, and any benchmarks, to results/reference/, which git tracks."""

import shutil
from pathlib import Path

RUN = Path("results/papers")
BENCHMARKS = Path("results/benchmarks")
REFERENCE = Path("results/reference")

if __name__ == "__main__":
    for folder in ("tables", "figures"):
        shutil.copytree(
            RUN / folder, REFERENCE / folder, ignore=shutil.ignore_patterns("*.dot"), dirs_exist_ok=True
        )
    shutil.copy(RUN / "report.html", REFERENCE)
    if BENCHMARKS.is_dir():
        shutil.copytree(BENCHMARKS, REFERENCE / "benchmarks", dirs_exist_ok=True)
