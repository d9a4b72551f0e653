"""The job that pools a study's folds into predictions, and scores with intervals."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.protocols import Protocol
from seqkern.data.corpus import read_corpus
from seqkern.engine.nodes import Node
from seqkern.evaluation.results import pooled_results
from seqkern.evaluation.score_table import ScoreTable
from seqkern.io.store import Store
from seqkern.io.tables import write_csv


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
        protocol = Protocol(**each["protocol"]).title(len(held_out.facts))
        tables = pooled_results(corpora[each["corpus"]], {each["experiment"]: held_out}, protocol)
        for table in tables:
            table.insert(1, "column", each["column"])
        results.append(tables)
    for tables, file in zip(zip(*results, strict=True), (score_table, prediction_table), strict=True):
        write_csv(pd.concat(tables).rename(columns={"method": "experiment"}), file)


def stored_scores(store: Store, corpus_key: str, node: Node) -> ScoreTable:
    """A classifier's scores from the store, without the engine and its imports."""

    def outcome(fold: int) -> dict[str, Any]:
        stored = node.required(store.load(node.part_name(corpus_key, fold, 0)))
        return stored["outcome"] | {"seconds": stored["seconds"], "notes": stored["notes"]}

    return ScoreTable.of([outcome(fold) for fold in range(outcome(0)["n_folds"])])
