"""Every method through the library and each command: `python -m benchmarks.interfaces [CORPUS]`."""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.processes import RESULTS, SEQKERN, timed
from seqkern.corpus.loader import load_corpus
from seqkern.io.tables.csv_files import write_csv
from seqkern.methods.catalogue import built_in
from seqkern.methods.pipelines import make_method


def measure(method: str, data: str, folder: Path) -> dict[str, object]:
    corpus = load_corpus(data)
    X, y = corpus.utterances(), corpus.table["label"]
    make_method(method).fit(X[::10], y[::10]).predict(X[:2])  # Compiles.
    started = time.perf_counter()
    pipeline = make_method(method).fit(X, y)
    fitted = time.perf_counter()
    pipeline.predict(X)
    row = {
        "library_fit": round(fitted - started, 2),
        "library_predict": round(time.perf_counter() - fitted, 2),
    }
    row["evaluate"] = timed(SEQKERN, "evaluate", data, "-m", method, "--out", folder / method).seconds
    row["train"] = timed(SEQKERN, "train", data, "-m", method, "--out", folder / "model").seconds
    row["predict"] = timed(SEQKERN, "predict", folder / "model", data).seconds
    summary = pd.read_csv(folder / method / "summary.csv").iloc[0]
    return {"method": method, **row, **summary[["accuracy", "uar", "corpus", "protocol"]]}


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in sorted(built_in()):
            rows.append(measure(name, sys.argv[1] if sys.argv[1:] else "an4-eset", Path(scratch)))
            print(*rows[-1].values(), flush=True)
    write_csv(pd.DataFrame(rows), RESULTS / "interfaces.csv")
