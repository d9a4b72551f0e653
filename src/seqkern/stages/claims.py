"""Judge each paper's claims."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.config import Config
from seqkern.evaluation.claims import judge
from seqkern.evaluation.results import read_results
from seqkern.report.findings import findings_sheets
from seqkern.report.sheet import save_sheets


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    config = Config(**spec["config"])
    studies = config.tables | config.sweeps
    keys = ["experiment", "column"]
    scores = read_results(spec["folder"], "scores", spec["studies"]).set_index(keys)
    predictions = read_results(spec["folder"], "predictions", spec["studies"]).join(scores["corpus"], on=keys)
    metrics: dict[str, str] = {name: study.metric for name, study in studies.items()}
    families = []
    for paper, claims in config.claims.items():
        for (corpus, column), family in predictions.groupby(["corpus", "column"], sort=False):
            if len(verdicts := judge(claims, family, metrics)):
                families.append(
                    verdicts.assign(
                        paper=paper,
                        corpus=corpus,
                        column=column,
                        protocol=[
                            scores.loc[(subject, column), "protocol"] for subject in verdicts["subject"]
                        ],
                        settings=[
                            studies[s.partition("/")[0]].columns[column].settings for s in verdicts["subject"]
                        ],
                    )
                )
    verdicts = pd.concat(families).round({"difference": 2, "ci_low": 2, "ci_high": 2, "p": 5, "p_holm": 5})
    save_sheets(findings_sheets(verdicts), verdicts, outputs[0])
