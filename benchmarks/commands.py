"""What users wait for: `python -m benchmarks.commands [beside] [tasks]`. `beside` needs the `encoder` extra.

`beside` times the commands on EmoDB, here and in release 0.2.0, by turns. `tasks` times regression, adapting and
detection on a small and a large input. Each command has run once before, and the fastest of its timed runs counts.
"""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.inputs import development_folder, load_named
from benchmarks.processes import RESULTS, timed
from benchmarks.releases import COMMAND, sources
from seqkern.io.tables.csv_files import write_csv

Lines = Iterator[dict[str, Any]]
# In a command or its environment, this stands for a path that is new each time.
FRESH = "FRESH"


def beside(folder: Path) -> Lines:
    clip = load_named("emodb").table["path"][0]
    encoding = {"OMP_NUM_THREADS": "1", "SEQKERN_CACHE": FRESH}
    # Each has its arguments, its environment and its number of timed runs.
    jobs: dict[str, tuple[list[str], dict[str, str], int]] = {
        "--help": (["--help"], {}, 5),
        "train emodb": (["train", "emodb", "--out", "model"], {}, 3),
        "evaluate emodb": (["evaluate", "emodb", "--out", FRESH], {}, 2),
        "evaluate emodb -m chance": (["evaluate", "emodb", "-m", "chance", "--out", FRESH], {}, 3),
        "predict, one file": (["predict", "model", clip], {}, 5),
        "predict, one file, nothing compiled": (["predict", "model", clip], {"NUMBA_CACHE_DIR": FRESH}, 2),
        "predict emodb": (["predict", "model", "emodb"], {}, 2),
        "train -m encoder, nothing cached, one thread": (
            ["train", "emodb", "-m", "encoder", "--out", FRESH],
            encoding,
            1,
        ),
    }
    fresh = (str(folder / f"fresh-{number}") for number in itertools.count())
    with sources() as releases:
        for job, (arguments, environment, n_runs) in jobs.items():
            runs: dict[str, list[float]] = {release: [] for release in releases}
            # The encoder's job is long, and what it would compile has been compiled by then.
            for _, release in itertools.product(range(n_runs + (n_runs > 1)), releases):
                (folder / release).mkdir(exist_ok=True)
                run = timed(
                    *COMMAND,
                    *(next(fresh) if word == FRESH else word for word in arguments),
                    folder=folder / release,
                    environment=releases[release]
                    | {name: next(fresh) if value == FRESH else value for name, value in environment.items()},
                )
                runs[release].append(run.seconds)
            yield {"job": job} | {release: min(seconds[-n_runs:]) for release, seconds in runs.items()}


def tasks(folder: Path) -> Lines:
    ages, finch = development_folder("speechocean") / "manifest.csv", development_folder("finch")
    covid, emotions = (
        development_folder("series") / "Covid3Month",
        development_folder("nemo") / "manifest.csv",
    )
    cases: dict[str, tuple[list[Any], list[Any]]] = {
        "--regress, Covid3Month": ([covid, "--regress", "target"], ["predict", covid]),
        "--regress, speechocean subset": ([ages, "--regress", "age"], ["predict", ages]),
        "--adapt, EmoDB": (["emodb", "--adapt", "speaker"], ["predict", "emodb"]),
        "--adapt, nEMO subset": ([emotions, "--adapt", "speaker"], ["predict", emotions]),
        "--events, finch, detecting in one recording": (
            [finch, "--events"],
            ["detect", min(finch.glob("test/*.ogg"))],
        ),
        "--events, finch, detecting in its test folder": ([], ["detect", finch / "test"]),
    }
    for name, (data, (use, new)) in cases.items():
        row: dict[str, Any] = {"task": name}
        commands = {"train": ["train", *data, "--out", "model"]} if data else {}
        for step, arguments in (commands | {"use": [use, "model", new]}).items():
            run = min(
                (timed(*COMMAND, *arguments, folder=folder) for _ in range(2)), key=lambda run: run.seconds
            )
            row |= {f"{step}_seconds": run.seconds, f"{step}_peak_mb": run.peak_mb}
        yield row


if __name__ == "__main__":
    for part in [each for each in (beside, tasks) if each.__name__ in sys.argv[1:] or len(sys.argv) == 1]:
        rows = []
        with tempfile.TemporaryDirectory() as scratch:
            for line in part(Path(scratch)):
                rows.append(line)
                print(line, flush=True)
        write_csv(pd.DataFrame(rows), RESULTS / f"commands_{part.__name__}.csv")
