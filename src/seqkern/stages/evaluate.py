"""Pool a study's folds into per-utterance predictions and scores with intervals."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.corpora.sheets import write_csv
from seqkern.evaluation.results import corpus_title, prediction_table, run_facts, score_row
from seqkern.stages.runner import Runner


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    scores, predictions = [], []
    for part in spec["corpora"]:
        runner = Runner(part)
        corpus = runner.corpus
        for (experiment, column), key in zip(part["experiments"], part["targets"], strict=True):
            node = runner.nodes[key]
            outcomes = [runner.result(node, fold) for fold in range(runner.result(node, 0)["n_folds"])]
            tested = prediction_table(corpus.table, outcomes)
            tested.insert(0, "experiment", experiment)
            tested.insert(1, "column", column)
            predictions.append(tested)
            setting = {
                "experiment": experiment,
                "column": column,
                "corpus": corpus_title(corpus.title, corpus.synthetic),
                "protocol": node.protocol and node.protocol.title(len(outcomes)),
            }
            scores.append(setting | score_row(tested) | run_facts(outcomes))
    scores_file, predictions_file = outputs
    write_csv(pd.DataFrame(scores), scores_file)
    write_csv(pd.concat(predictions), predictions_file)
