"""`auto` beside aeon's MultiRocket and MiniRocket: `python -m benchmarks.rockets [SET...]`. Needs the `bench` extra.

Each is fitted on a set's training file and predicts its test file, once compiled and on the same threads. The sets
are those whose series have one length, since the peers take no others.
"""

import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier

import seqkern
from benchmarks.inputs import development_folder
from benchmarks.processes import RESULTS
from seqkern.core.arrays import frame_arrays
from seqkern.core.threads import thread_count
from seqkern.io.tables import read_csv, write_csv

PEERS = {"MultiRocket": MultiRocketClassifier, "MiniRocket": MiniRocketClassifier}


def predictions(method: str, train: Any, labels: Any, test: Any) -> Any:
    if method == "auto":
        pipeline = seqkern.make_method("auto", metric="accuracy", class_weight=None)
        return pipeline.fit([*map(seqkern.Frames, train)], labels).predict([*map(seqkern.Frames, test)])
    return PEERS[method](n_jobs=thread_count(), random_state=0).fit(train.mT, labels).predict(test.mT)


def measure(name: str) -> dict[str, Any] | None:
    corpus = seqkern.load_corpus(development_folder("series") / name)
    arrays, tested = frame_arrays(corpus.sequences()), (corpus.table["split"] == "test").to_numpy()
    if len({len(frames) for frames in arrays}) > 1:
        return None
    X, y = np.array(arrays), corpus.labels
    row: dict[str, Any] = {"dataset": name, "n": len(X), "length": X.shape[1], "channels": X.shape[2]}
    for method in ["auto", *PEERS]:
        predictions(method, X[:8], np.arange(8) % 2, X[:2])  # Compiles.
        started = time.perf_counter()
        answers = predictions(method, X[~tested], y[~tested], X[tested])
        row[f"{method} seconds"] = round(time.perf_counter() - started, 2)
        row[method] = round(100 * np.mean(answers == y[tested]), 1)
    return row


if __name__ == "__main__":
    names = sys.argv[1:] or read_csv(development_folder("series") / "published.csv")["dataset"]
    table = pd.DataFrame(filter(None, map(measure, names)))
    write_csv(table, RESULTS / "rockets.csv")
    print(table.to_string(index=False))
    for method in ["auto", *PEERS]:
        seconds, ratios = table[f"{method} seconds"], table[f"{method} seconds"] / table["auto seconds"]
        print(
            f"{method}: mean accuracy {table[method].mean():.1f}, {seconds.sum():.1f} s in all; "
            f"its time over auto's is {ratios.median():.1f} at the median ({ratios.min():.1f} to {ratios.max():.1f})"
        )
