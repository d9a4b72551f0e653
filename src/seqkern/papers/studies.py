"""The job that pools a study's folds into predictions, and scores with intervals."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.protocols import Protocol
from seqkern.corpus.corpus import read_corpus
from seqkern.corpus.splits import possible
from seqkern.engine.nodes import Node
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.store import Store
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.results import AGAINST_THE_REST, FOLD_RANGE, pooled_results
from seqkern.metrics.significance import against_the_rest, correctness, estimate


def evaluate_study(
    spec: dict[str, Any],
    listings: list[Path],
    outcomes: list[Path],
    score_table: Path,
    prediction_table: Path,
) -> None:
    corpora, store = [read_corpus(listing) for listing in listings], Store(outcomes[0], outcomes)
    keys = [corpus.key for corpus in corpora]
    results = []
    for each in spec["experiments"]:
        held_out = stored_scores(store, keys[each["corpus"]], Node(**each["node"]))
        corpus = corpora[each["corpus"]]
        protocol = possible(corpus.table, Protocol(**each["protocol"])).title(len(held_out.facts))
        scores, predictions = pooled_results(corpus, each["experiment"], held_out, protocol)
        tables = (
            scores.assign(**_further_scores(predictions, each["metric"], each["against_the_rest"])),
            predictions,
        )
        for table in tables:
            table.insert(1, "column", each["column"])
        results.append(tables)
    for tables, file in zip(zip(*results, strict=True), (score_table, prediction_table), strict=True):
        write_csv(pd.concat(tables).rename(columns={"method": "experiment"}), file)


def _further_scores(predictions: pd.DataFrame, metric: str, each_class: bool) -> dict[str, float]:
    """The lowest and the highest fold's score, and if asked, that of each class against the rest."""
    right = 100.0 * (predictions["label"] == predictions["predicted"])
    by = ["fold", "label"] if metric == "uar" else ["fold"]
    folds = right.groupby([predictions[name] for name in by]).mean().groupby("fold").mean()
    scores = dict(zip(FOLD_RANGE, [folds.min(), folds.max()], strict=True))
    if each_class:
        score = estimate(correctness(against_the_rest(predictions)), "uar")
        scores |= zip(AGAINST_THE_REST, vars(score).values(), strict=True)
    return {name: round(value, 2) for name, value in scores.items()}


def stored_scores(store: Store, corpus_key: str, node: Node) -> ScoreTable:
    """A classifier's scores from the store, without the engine and its imports."""

    def outcome(fold: int) -> dict[str, Any]:
        stored = node.required(store.load(node.part_name(corpus_key, fold, 0)))
        return stored["outcome"] | {"seconds": stored["seconds"], "notes": stored["notes"]}

    return ScoreTable.of([outcome(fold) for fold in range(outcome(0)["n_folds"])])
