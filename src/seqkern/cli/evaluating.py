"""`seqkern evaluate`: the papers' rules, on the user's data."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from seqkern.cli.choosing import choose_methods
from seqkern.cli.inspecting import read_data, say, say_notes
from seqkern.cli.options import MethodChoice
from seqkern.cli.workflow import profile_folder, run_snakemake
from seqkern.corpora.corpus import NUMBER_COLUMNS, Corpus
from seqkern.corpora.options import DataOptions
from seqkern.corpora.sheets import write_csv
from seqkern.errors import SeqkernError
from seqkern.evaluation.advice import caveats, check_columns, default_protocol, without_unknown_labels
from seqkern.evaluation.folds import make_folds
from seqkern.evaluation.results import read_results
from seqkern.files import write_text
from seqkern.methods.catalogue import DEFAULT_COMPARISON
from seqkern.planning.keys import key_of
from seqkern.protocol import Protocol
from seqkern.report.comparison import Evaluation
from seqkern.report.ownership import WORK_FOLDER, publishing
from seqkern.splits import Fold

# Below the first size, starting a process costs more than its share of the folds. Above the second, processes
# side by side would each hold the whole corpus, so one at a time has all the cores.
_FEW_SEQUENCES, _MANY_SEQUENCES = 300, 5000


def evaluate(
    data: str,
    options: DataOptions,
    choice: MethodChoice,
    out: Path,
    *,
    split: dict[str, Any],
    test: str | None,
    by: list[str],
    cores: int | None,
    profile: str | None,
) -> None:
    if test and split["kind"] not in (None, "given"):
        raise SeqkernError(f"--test gives the split, so --protocol {split['kind']} can't apply.")
    corpus = read_data(data, options)
    notes: list[str] = []
    if test:
        corpus, notes = _across(corpus, read_data(test, options))
    methods = choose_methods(choice, DEFAULT_COMPARISON)
    check_columns(corpus.table, by)
    protocol = Protocol.model_validate(
        split | {"kind": "given" if test else split["kind"] or default_protocol(corpus.table)}
    )
    folds = make_folds(corpus.table, protocol)
    notes += caveats(corpus.table, protocol, folds)
    say(f"Protocol: {protocol.title(len(folds))}")
    say_notes(notes)

    with publishing(out) as drafts:
        work, cores = out / WORK_FOLDER, cores or cpu_count()
        # Named by its content, so that no job's result can be taken for that of other data.
        corpus_file = (
            work / f"corpus.{key_of(corpus.digest, corpus.title, corpus.table['path'].tolist())}.json"
        )
        if not corpus_file.exists():
            corpus.save(corpus_file)
        config = {
            "run": "comparison",
            **_resources(len(corpus), len(folds), cores, on_cluster=bool(profile)),
            "methods": {name: method.model_dump(exclude_defaults=True) for name, method in methods.items()},
            "comparison": {
                "corpus_file": corpus_file.name,
                "methods": list(methods),
                "protocol": protocol.model_dump(),
            },
        }
        write_text(work / "config.json", json.dumps(config))
        cluster = ["--profile", profile_folder(profile)] if profile else []
        run_snakemake(["evaluate", "--configfile", "config.json", "--cores", str(cores), *cluster], work)
        scores, predictions = (
            read_results(work / "results/comparison", kind, ["comparison"])
            .drop(columns="column")
            .rename(columns={"experiment": "method"})
            for kind in ("scores", "predictions")
        )
        result = Evaluation(corpus, scores, predictions, "accuracy" if choice.accuracy else "uar", by, notes)
        result.write(drafts)
        write_csv(_with_folds(corpus, folds).manifest(out), drafts / "folds.csv")
    print("\n\n".join(sheet.text() for sheet in [result.ranking_sheet(), *result.breakdown_sheets()]))
    say(f"The report is {out / 'report.html'}")


def _resources(n_sequences: int, n_folds: int, cores: int, on_cluster: bool) -> dict[str, int]:
    many = n_sequences > _MANY_SEQUENCES
    if n_sequences < _FEW_SEQUENCES:
        jobs, threads = 1, 1
    else:
        jobs = n_folds if on_cluster else 1 if many else min(cores, n_folds)
        threads = max(1, cores // jobs)
    return {"feature_jobs": jobs, "fold_jobs": jobs, "threads": threads, "memory_mb": 8000 if many else 2000}


def _across(training: Corpus, testing: Corpus) -> tuple[Corpus, list[str]]:
    """Two corpora as one, with a split."""
    if training.n_features != testing.n_features:
        kinds = [
            f"frames of {c.n_features} features" if c.n_features else "audio" for c in (training, testing)
        ]
        raise SeqkernError(f"{training.title} holds {kinds[0]}, but {testing.title} holds {kinds[1]}.")
    kept, notes = without_unknown_labels(testing.table, training.table["label"])
    sides = {"train": training.table, "test": testing.table[kept]}
    table = pd.concat(
        [rows.assign(split=side, fold="", name=f"{side}/" + rows["name"]) for side, rows in sides.items()],
        ignore_index=True,
    )
    table = table.fillna({column: "" for column in table if column not in NUMBER_COLUMNS})
    joined = replace(
        training,
        title=f"{training.title} to {testing.title}",
        synthetic=training.synthetic or testing.synthetic,
        table=table.astype({column: object for column in table if column not in NUMBER_COLUMNS}),
        sample_rate=training.sample_rate and min(training.sample_rate, testing.sample_rate or 0),
        origins=training.origins | {"splits": "--test"},
    )
    return joined, notes


def _with_folds(corpus: Corpus, folds: list[Fold]) -> Corpus:
    """The corpus with these folds as its own, so that `--protocol given`, or another tool, can use them."""
    names = np.full(len(corpus), "", dtype=object)
    if len(folds) == 1:
        names[folds[0][0]], names[folds[0][1]] = "train", "test"
        return replace(corpus, table=corpus.table.assign(split=names, fold="")).subset(names != "")
    for number, (_, test) in enumerate(folds, start=1):
        names[test] = str(number)
    return replace(corpus, table=corpus.table.assign(fold=names, split=""))
