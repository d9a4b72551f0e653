"""The onset detector's error on speakers it has not heard: AN4's E-set, five folds grouped by speaker.

    python -m benchmarks.onsets

The reference onsets are model-labelled, by an aligner that knew each letter, on a grid of 10 ms.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from seqkern.core.folds import grouped_folds
from seqkern.core.records import Array, Utterance, take
from seqkern.corpus.loader import load_corpus
from seqkern.features.front_end import FrontEnd
from seqkern.features.onset import OnsetDetector, anchor_seconds


def detected(train: list[Utterance], test: list[Utterance]) -> Array:
    detector = OnsetDetector()
    anchors = np.array([record.anchor for record in detector.fit(train).transform(test)])
    return anchor_seconds(anchors, detector.window, detector.shift)


def detected_without_labels(train: list[Utterance], test: list[Utterance]) -> Array:
    return detected([replace(record, onset=None) for record in train], test)


def constant(train: list[Utterance], test: list[Utterance]) -> Array:
    return np.full(len(test), np.median([record.onset for record in train]))


GUESSES = {
    "detector, trained on the aligner's onsets": detected,
    "detector, trained on the signal rule's": detected_without_labels,
    "constant: the training median": constant,
}


def main() -> None:
    corpus = load_corpus("an4-eset")
    records = FrontEnd(corpus.sample_rate).transform(corpus.utterances())
    onsets = np.array([record.onset for record in records])
    folds = grouped_folds(
        np.array(corpus.table.label, dtype=str), np.array(corpus.table.speaker, dtype=str), 5, seed=0
    )
    rows = {}
    for name, guess in GUESSES.items():
        misses = [guess(take(records, train), take(records, test)) - onsets[test] for train, test in folds]
        errors = 1000 * np.abs(np.concatenate(misses))
        rows[name] = {
            "mean_ms": errors.mean(),
            "median_ms": np.median(errors),
            "percent_within_20_ms": 100 * (errors <= 20).mean(),
        }
    print(f"{len(records)} letters\n{pd.DataFrame(rows).T.round(1).to_string()}")


if __name__ == "__main__":
    main()
