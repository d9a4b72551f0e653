"""How `auto`'s time and memory grow with the width of frames, the number of sequences and a clip's length.

    python -m benchmarks.growth

The data is synthetic. Each size is trained by the command, in a process of its own.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.processes import RESULTS, SEQKERN, timed
from seqkern.io.tables.csv_files import write_csv

RNG = np.random.default_rng(0)


def write_frames(folder: Path, n_sequences: int, n_frames: int, width: int) -> None:
    for index in range(n_sequences):
        (folder / f"class{index % 3}").mkdir(exist_ok=True)
        frames = RNG.normal(0.2 * (index % 3), 1, (n_frames, width)).astype(np.float32)
        np.save(folder / f"class{index % 3}" / f"{index}.npy", frames)


def write_clips(folder: Path, minutes: int) -> None:
    """Twenty clips of a second, and one long one."""
    for index, seconds in enumerate([1] * 20 + [60 * minutes]):
        (folder / f"class{index % 2}").mkdir(exist_ok=True)
        with soundfile.SoundFile(folder / f"class{index % 2}" / f"{index}.wav", "w", 16000, 1) as file:
            for _ in range(seconds):
                file.write(
                    0.2 * np.sin(np.arange(16000) * 0.1 * (1 + index % 2)) + RNG.normal(0, 0.05, 16000)
                )


def cases() -> Iterable[tuple[str, int, object]]:
    yield "compiling", 1, lambda folder: write_clips(folder, 1)
    yield "compiling", 2, lambda folder: write_frames(folder, 30, 20, 100)
    for width in (100, 1000, 10_000):
        yield "features a frame, 600 frames", width, lambda folder, n=width: write_frames(folder, 30, 20, n)
    for count in (500, 5000):
        yield "sequences of 30 frames", count, lambda folder, n=count: write_frames(folder, n, 30, 3)
    for minutes in (6, 60):
        yield "minutes in one clip", minutes, lambda folder, n=minutes: write_clips(folder, n)


if __name__ == "__main__":
    lines = []
    for what, size, write in cases():
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch))
            run = timed(SEQKERN, "train", scratch, "--out", Path(scratch, ".model"))
        if what != "compiling":
            lines.append({"growing": what, "size": size, "seconds": run.seconds, "peak_mb": run.peak_mb})
            print(*lines[-1].values(), flush=True)
    write_csv(pd.DataFrame(lines), RESULTS / "growth.csv")
