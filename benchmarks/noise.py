"""`auto` or another method, trained on clean recordings, on spoiled recordings of speakers that it has not heard.

    python -m benchmarks.noise [--method NAME] [--copies N] [--with VIEW] [CORPUS...]

Three folds by speaker, pooled. Each fold's model is what `train` gives. Of FSDD, every third recording is tested.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

import seqkern
from benchmarks.conditions import SEEN, UNSEEN, babble, margins
from benchmarks.processes import RESULTS
from seqkern.core.protocols import Protocol
from seqkern.core.records import take
from seqkern.corpus.splits import make_folds
from seqkern.embeddings.views import FOR_AUDIO
from seqkern.io.audio.waveforms import samples_of
from seqkern.io.tables.csv_files import write_csv

MARGINS = {f"margins of {seconds:g} s": margins(seconds) for seconds in (0, 0.05, 0.1, 0.14, 0.2, 1)}


def measure(name: str, method: str, settings: dict[str, Any]) -> pd.DataFrame:
    corpus, rng = seqkern.load_corpus(name), np.random.default_rng(0)
    rate, labels = corpus.sample_rate, corpus.labels
    sounds = [samples_of(record, rate) for record in corpus.sequences()]
    lines = []
    for train, test in make_folds(corpus.table, Protocol(kind="speaker-folds", n_folds=3)):
        model = seqkern.train(corpus.subset(train), method=method, settings=settings, all_rows=True)
        conditions = {"clean": lambda samples, *_: samples} | SEEN | UNSEEN
        conditions["babble 15 dB"] = babble(take(sounds, test), 15)
        tested = test[::3] if name == "fsdd" else test
        for condition, spoil in (conditions | (MARGINS if name == "fsdd" else {})).items():
            shares = model.predict_proba([spoil(sounds[row], rate, rng) for row in tested], sample_rate=rate)
            answers = zip(
                labels[tested], model.classes_[shares.argmax(axis=1)], shares.max(axis=1), strict=True
            )
            lines += [(condition, *answer) for answer in answers]
    tested = pd.DataFrame(lines, columns=["condition", "label", "predicted", "confidence"])
    scores = [
        {
            "corpus": name,
            "condition": condition,
            "uar": 100 * balanced_accuracy_score(rows["label"], rows["predicted"]),
            "accuracy": 100 * (rows["label"] == rows["predicted"]).mean(),
            "confidence": 100 * rows["confidence"].mean(),
        }
        for condition, rows in tested.groupby("condition", sort=False)
    ]
    return pd.DataFrame(scores).round(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--method", default="auto")
    parser.add_argument("--copies", type=int, help="degraded copies of each training recording")
    parser.add_argument("--with", dest="added", help="a view that `auto` leaves out on audio")
    parser.add_argument("corpora", nargs="*", default=["emodb", "fsdd"])
    asked = parser.parse_args()
    chosen: dict[str, Any] = {"views": [*FOR_AUDIO, asked.added]} if asked.added else {}
    chosen |= {} if asked.copies is None else {"n_copies": asked.copies}
    variant = f"_{asked.method}" * (asked.method != "auto") + f"_with_{asked.added}" * bool(asked.added)
    variant += f"_copies_{asked.copies}" * (asked.copies is not None)
    for corpus_name in asked.corpora:
        table = measure(corpus_name, asked.method, chosen)
        write_csv(table, RESULTS / f"noise_{corpus_name}{variant}.csv")
        print(table.to_string(index=False), flush=True)
