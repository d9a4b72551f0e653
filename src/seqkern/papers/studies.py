"""The job that pools a study's folds into predictions, and scores with intervals."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.protocols import Protocol
from seqkern.corpus.corpus import corpus_title, read_corpus
from seqkern.corpus.splits import possible
from seqkern.engine.nodes import Node
from seqkern.engine.outcomes import Outcome, ScoreTable, total_seconds
from seqkern.io.store import Store
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.classes import class_columns, class_row, margins
from seqkern.metrics.significance import against_the_rest, correctness, estimate
from seqkern.papers.results import AGAINST_THE_REST, FOLD_RANGE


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
        folds = stored_outcomes(store, keys[each["corpus"]], Node(**each["node"]))
        corpus = corpora[each["corpus"]]
        predictions = held_out_predictions(corpus.table, folds)
        predictions.insert(0, "method", each["experiment"])
        setting = {
            "method": each["experiment"],
            "corpus": corpus_title(corpus.title, corpus.synthetic),
            "protocol": possible(corpus.table, Protocol(**each["protocol"])).title(len(folds)),
        }
        scores = pd.DataFrame([setting | class_row(predictions) | _run_facts(folds)])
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


def _run_facts(folds: list[Outcome]) -> dict[str, Any]:
    quantising = [fold.seconds["quantise"] for fold in folds if "quantise" in fold.seconds]
    return {
        "dimension": folds[0].dimension,
        "seconds": total_seconds(folds),
        "quantise_seconds": round(sum(quantising), 3) if quantising else math.nan,
        "chosen": json.dumps([fold.chosen for fold in folds], ensure_ascii=False),
    }


def held_out_predictions(table: pd.DataFrame, folds: list[Outcome]) -> pd.DataFrame:
    """The best class, as the papers take it, for each time that a sequence of the corpus's `table` was tested."""
    held_out = ScoreTable.of(folds)
    tested = table.iloc[held_out.rows][["name", "speaker", "label"]].reset_index(drop=True)
    leads = margins(held_out.scores, class_columns(tested["label"], held_out.classes))
    return tested.assign(predicted=held_out.answers, fold=held_out.folds, margin=leads)


def stored_outcomes(store: Store, corpus_key: str, node: Node) -> list[Outcome]:
    """What a classifier gave in each fold, from the store, without the engine and its imports."""

    def outcome(fold: int) -> Outcome:
        return node.required(store.load(node.part_name(corpus_key, fold, 0)))["outcome"]

    return [outcome(fold) for fold in range(outcome(0).n_folds)]
