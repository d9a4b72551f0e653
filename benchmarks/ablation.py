"""`auto` on each corpus, whole and with each kernel and the degraded copies taken out in turn.

    python -m benchmarks.ablation [CORPUS...]

The variants share the whole recipe's vectors in each fold, and are fitted from Gram matrices with the penalty and
weights that tuning starts from. So they compare with the row "starting weights". Seconds are those of making one
view alone, in the first fold. For series, give `series` as the corpus: the score is then the mean of 22 sets.
A corpus's name with `-frames` after it gives `auto` its MFCCs as ready-made frames, which count as series.
"""

import sys
import time
from collections import defaultdict

import numpy as np
import pandas as pd
import scipy.linalg
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import seqkern
from benchmarks.inputs import development_folder, load_named
from benchmarks.processes import RESULTS
from seqkern.classifiers.kernel_ridge import system_of
from seqkern.core.protocols import Protocol
from seqkern.core.records import Array
from seqkern.corpus.splits import make_folds
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.io.tables.csv_files import write_csv
from seqkern.methods.steps import declared_chain
from seqkern.tasks.choice import task_for
from seqkern.tasks.task import Options

ONE_OUT = "leave-one-speaker-out"
# Each corpus's protocol and metric.
CORPORA = {
    "emodb": (ONE_OUT, "uar"),
    "nemo": (ONE_OUT, "uar"),
    "esc10": ("given", "accuracy"),
    "an4-eset": ("speaker-folds", "accuracy"),
    "fsdd": (ONE_OUT, "accuracy"),
}
SCORES = {"uar": balanced_accuracy_score, "accuracy": accuracy_score}


def variants(svm: seqkern.KernelSumSVM, train: list, y: Array, test: list) -> dict[str, Array]:
    """The test side's labels under the fitted SVM, and under each variant of it."""
    names = [name for name in svm.means_ if name != "level"]
    grams = {}
    for name in names:
        rows = svm._scaled(np.array([record.data[name] for record in train + test], np.float32), name)
        grams[name] = np.float32(svm.priors.get(name, 1)) * (rows @ rows[: len(train)].T)
    targets = np.searchsorted(svm.classes_, y)
    goals, weights = svm._responses(targets), svm._penalties(train, targets)

    def answers(kept: list[str], rows: Array) -> Array:
        gram = (
            np.sqrt(np.prod(svm.C))
            * sum(grams[name] for name in kept)
            / sum(svm.priors.get(n, 1) for n in kept)
        )
        dual = scipy.linalg.solve(system_of(gram[rows][:, rows], weights[rows]), goals[rows], assume_a="pos")
        return svm.classes_[((gram[len(train) :, rows] + 1) @ dual).argmax(axis=1)]

    every, originals = np.arange(len(train)), np.flatnonzero([record.copy == 0 for record in train])
    found = {"auto": svm.predict(test), "starting weights": answers(names, every)}
    found |= {f"no {name}": answers([other for other in names if other != name], every) for name in names}
    return found | ({"no copies": answers(names, originals)} if len(originals) < len(every) else {})


def measure(corpus: seqkern.Corpus, protocol: str, metric: str, tuned_for: str = "uar") -> pd.DataFrame:
    folds = make_folds(corpus.table, Protocol(kind=protocol))
    node = last_node(
        declared_chain(task_for(Options(metric=tuned_for)).methods("auto", [], None, None)["auto"])
    )
    engine = Engine(corpus.utterances(), corpus.labels, folds, sample_rate=corpus.sample_rate, seed=0)
    predicted, seconds = defaultdict(list), {}
    for fold in range(len(folds)):
        svm, embedded = engine.output(node, fold).estimator, engine.output(node.parent, fold)
        for name, labels in variants(
            svm, embedded.train, corpus.labels[embedded.rows], embedded.test
        ).items():
            predicted[name] += labels.tolist()
    frames = engine.output(node.parent.parent, 0).train
    for view in svm.shares_:
        started = time.perf_counter()
        seqkern.Views([view]).fit_transform(frames)
        seconds[f"no {view}"] = time.perf_counter() - started
    truth = corpus.labels[np.concatenate([test for _, test in folds])]
    scores = {name: 100 * SCORES[metric](truth, labels) for name, labels in predicted.items()}
    return pd.DataFrame({"score": scores, "seconds": seconds}).loc[list(scores)]


def measure_named(name: str) -> pd.DataFrame:
    if name == "series":
        folders = sorted(development_folder(name).glob("*/"))
        sets = [seqkern.load_corpus(folder) for folder in folders if folder.name != "Covid3Month"]
        tables = [measure(corpus, "given", "accuracy", "accuracy") for corpus in sets]
        return (sum(tables) / len(tables)).assign(protocol="given", metric="accuracy")
    if name.endswith("-frames"):
        audio = load_named(name.removesuffix("-frames"))
        frames = [
            seqkern.Frames(record.data) for record in seqkern.MFCC(deltas=0).fit_transform(audio.sequences())
        ]
        corpus, metric = (
            seqkern.make_corpus(frames, audio.labels, audio.table["speaker"]),
            CORPORA[audio.name][1],
        )
        return measure(corpus, "speaker-folds", metric).assign(protocol="speaker-folds", metric=metric)
    protocol, metric = CORPORA[name]
    return measure(load_named(name), protocol, metric).assign(protocol=protocol, metric=metric)


if __name__ == "__main__":
    for corpus_name in sys.argv[1:] or [*CORPORA, "series", "emodb-frames", "an4-eset-frames"]:
        table = measure_named(corpus_name).round(1).assign(corpus=corpus_name).reset_index(names="variant")
        write_csv(table, RESULTS / f"ablation_{corpus_name}.csv")
        print(table.to_string(index=False), flush=True)
