"""`auto` on 22 sets of the UCR and UEA archives, beside the published accuracies and DTW.

    python -m benchmarks.series [METHOD...]

Each set's training file trains and its test file tests, tuned for accuracy. As in the published figures, the few
training series that are test series too are kept, which `evaluate` would not do.
"""

import sys
import time

import numpy as np
import pandas as pd

import seqkern
from benchmarks.inputs import development_folder
from benchmarks.processes import RESULTS
from seqkern.core.records import take
from seqkern.io.tables.csv_files import read_csv, write_csv
from seqkern.methods.steps import build_pipeline
from seqkern.tasks.choice import task_for
from seqkern.tasks.task import Options

# A set is behind if it is this many points, and more than this many test cases, below HIVE-COTE 2.
POINTS, CASES = 5, 3


def main(methods: list[str]) -> None:
    folder = development_folder("series")
    table = read_csv(folder / "published.csv", ["HC2", "MR-Hydra", "QUANT"]).set_index("dataset")
    for name in table.index:
        corpus = seqkern.load_corpus(folder / name)
        X, y, tested = corpus.utterances(), corpus.labels, (corpus.table["split"] == "test").to_numpy()
        table.loc[name, "n"] = tested.sum()
        for method, recipe in task_for(Options(metric="accuracy")).methods(methods, [], None, None).items():
            started = time.perf_counter()
            pipeline = build_pipeline(recipe.steps).fit(take(X, np.flatnonzero(~tested)), y[~tested])
            accuracy = 100 * pipeline.score(take(X, np.flatnonzero(tested)), y[tested])
            table.loc[name, [method, f"{method} seconds"]] = (
                round(accuracy, 2),
                round(time.perf_counter() - started, 2),
            )
    write_csv(table.reset_index(), RESULTS / "series.csv")
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(1).to_string())
    gaps = table["HC2"] - table[methods[0]]
    print("Behind HIVE-COTE 2:", list(table.index[(gaps > POINTS) & (gaps * table["n"] / 100 > CASES + 0.1)]))


if __name__ == "__main__":
    main(sys.argv[1:] or ["auto", "dtw"])
