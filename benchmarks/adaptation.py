"""What adapting to a speaker gains, with one speaker out, by how many of that speaker's clips are seen together.

    python -m benchmarks.adaptation [METHOD...]

Each test speaker's clips are dealt at random into groups of the given size, five times over. In a skewed group,
that share of the clips is of one class. `plain` is the same clips' UAR without adapting.
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from benchmarks.inputs import load_named
from benchmarks.processes import RESULTS
from seqkern.core.protocols import Protocol
from seqkern.core.records import Array
from seqkern.corpus.splits import make_folds
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.io.tables.csv_files import write_csv
from seqkern.methods.catalogue import find_method
from seqkern.methods.steps import declared_chain

# The most clips in a group, and the share that one class has.
GROUPS = {"all clips": (10**6, 0), "1 clip": (1, 0), "5 clips": (5, 0), "20 clips": (20, 0)}
GROUPS |= {
    "5 clips, 80% one class": (5, 0.8),
    "20 clips, 80% one class": (20, 0.8),
    "20 clips, one class": (20, 1),
}


def dealt(labels: Array, size: int, skew: float, rng: np.random.Generator) -> list[Array]:
    if not skew:
        return np.array_split(rng.permutation(len(labels)), -(-len(labels) // size))
    groups = []
    for label in np.unique(labels):
        own = rng.permutation(np.flatnonzero(labels == label))[: round(skew * size)]
        others = rng.permutation(np.flatnonzero(labels != label))[: round(len(own) * (1 - skew) / skew)]
        groups.append(np.append(own, others))
    return groups


def measure(name: str, method: str) -> pd.DataFrame:
    corpus, rng = load_named(name), np.random.default_rng(0)
    records = [replace(record, cohort=record.speaker) for record in corpus.utterances()]
    folds = make_folds(corpus.table, Protocol(kind="leave-one-speaker-out"))
    node = last_node(declared_chain(find_method(method), adapt=True))
    engine = Engine(records, corpus.labels, folds, sample_rate=corpus.sample_rate, seed=0)
    answers = defaultdict(list)
    for fold, (_, rows) in enumerate(folds):
        adapted, test = engine.output(node, fold).estimator, engine.output(node.parent, fold).test
        labels, plain = corpus.labels[rows], adapted.plain_.predict(test)
        for title, (size, skew) in GROUPS.items():
            groups = [
                group
                for _ in range(5 if 1 < size < len(rows) else 1)
                for group in dealt(labels, size, skew, rng)
            ]
            together = [
                replace(test[row], cohort=f"group {n}") for n, group in enumerate(groups) for row in group
            ]
            order = np.concatenate(groups)
            answers[title].append([labels[order], plain[order], adapted.predict(together)])
    lines = []
    for title, parts in answers.items():
        truth, *guesses = np.hstack(parts)
        plain, adapted = (round(100 * balanced_accuracy_score(truth, each), 1) for each in guesses)
        lines.append({"corpus": name, "method": method, "group": title, "plain": plain, "adapted": adapted})
    return pd.DataFrame(lines)


if __name__ == "__main__":
    for method_name in sys.argv[1:] or ["auto", "encoder"]:
        table = pd.concat(measure(corpus_name, method_name) for corpus_name in ("emodb", "nemo"))
        write_csv(table, RESULTS / f"adaptation_{method_name}.csv")
        print(table.to_string(index=False), flush=True)
