"""`auto` beside release 0.2.0's, and aeon's MultiRocket and MiniRocket: `python -m benchmarks.rockets [SET...]`.

It needs the `bench` extra. Each is fitted on a set's training file and predicts its test file, once compiled and on
all threads. The sets are those whose series have one length, since the peers take no others.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import seqkern
from benchmarks.inputs import development_folder
from benchmarks.processes import RESULTS
from benchmarks.releases import CURRENT, sources
from seqkern.core.arrays import frame_arrays
from seqkern.core.threads import thread_count
from seqkern.io.tables.csv_files import read_csv, write_csv

# It runs under either release, so it uses only what both have.
_RUNNER = """
import json, sys, time
import numpy as np

method, threads, *files = sys.argv[1:]

def predictions(train, labels, test):
    if method == "auto":
        import seqkern
        return seqkern.make_method("auto").fit(list(train), labels).predict(list(test))
    from aeon.classification import convolution_based
    peer = getattr(convolution_based, f"{method}Classifier")(n_jobs=int(threads), random_state=0)
    return peer.fit(train.mT, labels).predict(test.mT)

for file in files:
    X, y, tested = np.load(file).values()
    predictions(X[:8], np.arange(8) % 2, X[:2])  # Compiles.
    started = time.perf_counter()
    answers = predictions(X[~tested], y[~tested], X[tested])
    print(json.dumps([round(time.perf_counter() - started, 2), round(100 * np.mean(answers == y[tested]), 1)]))
"""


def of_one_length(names: list[str], folder: Path) -> list[Path]:
    for name in names:
        corpus = seqkern.load_corpus(development_folder("series") / name)
        arrays, tested = frame_arrays(corpus.sequences()), (corpus.table["split"] == "test").to_numpy()
        if len({len(frames) for frames in arrays}) == 1:
            np.savez(folder / name, np.array(arrays, float), corpus.labels.astype(str), tested)
    return sorted(folder.iterdir())


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, sources() as releases:
        files = of_one_length(names, Path(scratch))
        table = pd.DataFrame({"dataset": [file.stem for file in files]})
        methods = {
            "auto" if name == CURRENT else f"auto {name}": ("auto", own) for name, own in releases.items()
        }
        methods |= {peer: (peer, {}) for peer in ("MultiRocket", "MiniRocket")}
        for name, (method, environment) in methods.items():
            command = [sys.executable, "-c", _RUNNER, method, str(thread_count()), *files]
            printed = subprocess.check_output(command, env=os.environ | environment, text=True)
            table[[f"{name} seconds", name]] = list(map(json.loads, printed.splitlines()))
    write_csv(table, RESULTS / "rockets.csv")
    print(table.to_string(index=False))
    for name in methods:
        seconds = table[f"{name} seconds"]
        ratios = seconds / table["auto seconds"]
        print(
            f"{name}: mean accuracy {table[name].mean():.1f}, in {seconds.sum():.1f} s. Its time over auto's is "
            f"{ratios.median():.2f} at the median, and from {ratios.min():.2f} to {ratios.max():.2f}."
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(read_csv(development_folder("series") / "published.csv")["dataset"]))
