"""Disturb a run in each way that we know of, run it again, and compare with an undisturbed run.

`python scripts/disturb_runs.py [KILLS]`. The full disk and the read-only install need Linux and root, for a
mount namespace of their own. The runs are on the synthetic corpora.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seqkern

TABLES = ["table3", "table7"]
COMMAND = [
    str(Path(sys.executable).with_name("seqkern")),
    "reproduce",
    *TABLES,
    "--config",
    "corpora=demo",
    "repeats=2",
]


def start(folder: Path, *more: str, wrapper: str = "") -> subprocess.Popen[bytes]:
    """The run, in a process group and with a cache of its own. `wrapper` is a shell line that runs it as "$@"."""
    folder.mkdir(exist_ok=True)
    prefix = ["unshare", "--mount", "sh", "-c", wrapper, "sh"] if wrapper else []
    with (folder.parent / f"{folder.name}.log").open("w") as log:
        environment = os.environ | {"SEQKERN_CACHE": str(folder / "cache")}
        return subprocess.Popen(
            [*prefix, *COMMAND, *more],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def finish(folder: Path, *more: str, wrapper: str = "") -> dict[str, bytes]:
    if start(folder, *more, wrapper=wrapper).wait():
        sys.exit((folder.parent / f"{folder.name}.log").read_text())
    return tables(folder)


def tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("results/demo/tables/table*")}


def expect(what: str, got: dict[str, bytes], wanted: dict[str, bytes]) -> None:
    if got != wanted:
        sys.exit(f"{what}: the tables differ")
    print(f"{what}: the same tables", flush=True)


def kill_repeatedly(scratch: Path, kills: int, seconds: float, wanted: dict[str, bytes]) -> None:
    """Each run is killed again and again until it gets through, so the kills fall in every stage."""
    rng, done, runs = random.Random(0), 0, 0
    while done < kills:
        runs += 1
        folder = scratch / f"killed-{runs}"
        while done < kills:
            process = start(folder)
            time.sleep(rng.uniform(0.5, min(seconds / 2.5, 10)))
            if process.poll() is not None:
                break
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            done += 1
            if any(content != wanted[name] for name, content in tables(folder).items()):
                sys.exit("A kill left a partial table.")
            if rng.random() < 0.25:
                shutil.rmtree(folder / ".snakemake", ignore_errors=True)
        expect(f"After {done} kills", finish(folder), wanted)


def main(scratch: Path, kills: int) -> None:
    wanted = finish(scratch / "one-core", "--cores", "1")
    started = time.perf_counter()
    expect("Two jobs at once", finish(scratch / "two-cores", "--cores", "2"), wanted)
    seconds = time.perf_counter() - started
    expect("Two threads a job", finish(scratch / "two-threads", "threads=2", "--cores", "2"), wanted)
    kill_repeatedly(scratch, kills, seconds, wanted)

    full = (
        'mkdir disk && mount -t tmpfs -o size=24m none disk && cd disk && ! "$@" && echo "ran out of space" '
        '&& mount -o remount,size=2g "$PWD" && "$@" && cp -r results ..'
    )
    expect("A full disk", finish(scratch / "full", wrapper=full), wanted)
    installed = f'"{sys.prefix}" "{Path(seqkern.__file__).parents[1]}"'
    read_only = (
        f'for d in {installed}; do mount --bind -o ro "$d" "$d" || exit; done; XDG_CACHE_HOME=$PWD/xdg "$@"'
    )
    expect("A read-only install", finish(scratch / "read-only", wrapper=read_only), wanted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder_name:
        main(Path(folder_name), int(sys.argv[1]) if sys.argv[1:] else 20)
