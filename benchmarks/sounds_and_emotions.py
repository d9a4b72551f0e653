"""The leaderboard's methods on ESC-10 and on the nEMO subset: `python -m benchmarks.sounds_and_emotions`.

It needs the `encoder` and `bench` extras.
"""

import pandas as pd
from sklearn.pipeline import make_pipeline

import seqkern
from benchmarks.inputs import load_named
from benchmarks.peers import ComParE, LinearSVM
from benchmarks.processes import RESULTS
from seqkern.io.tables.csv_files import write_csv

CORPORA = {"esc10": ("ESC-10", "given", "accuracy"), "nemo": ("nEMO subset", "leave-one-speaker-out", "uar")}

if __name__ == "__main__":
    methods = {"auto": "auto", "encoder": "encoder", "compare-svm": make_pipeline(ComParE(), LinearSVM())}
    summaries = []
    for name, (title, protocol, metric) in CORPORA.items():
        corpus = load_named(name)
        corpus.title = title
        result = seqkern.evaluate(corpus, methods=methods, protocol=protocol, metric=metric)
        print(result.text(), end="\n\n", flush=True)
        summaries.append(result.summary)
    write_csv(pd.concat(summaries), RESULTS / "sounds_and_emotions.csv")
