"""The verdicts on the papers' claims, as tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.evaluation.results import METRIC_TITLES, read_results
from seqkern.papers.claims import judge
from seqkern.papers.config import Config
from seqkern.report.sheet import Sheet, p_value, save_sheets

METHOD = (
    "A verdict needs a paired test that swaps two methods' results by speaker, with Holm's correction over one "
    "paper's claims on one corpus and column. “No difference” holds when the 95% interval lies within ±3 points. "
    "Where a claim has several rivals, the deciding one is shown."
)


def findings_sheets(verdicts: pd.DataFrame) -> list[Sheet]:
    """A sheet for each paper and corpus: the paper's own protocol and settings, then the verdict beside it."""
    sheets = [_sheet(family) for _, family in verdicts.groupby(["paper", "corpus"], sort=False)]
    sheets[-1].notes.append(METHOD)
    return sheets


def _sheet(verdicts: pd.DataFrame) -> Sheet:
    (_, main), *beside = verdicts.groupby("column", sort=False)
    first = main.iloc[0]
    header = ["Claim", "Verdict"]
    for _, column in beside:
        defaults = column["settings"].iloc[0] == "defaults"
        header.append("With the library's defaults" if defaults else column["protocol"].iloc[0].capitalize())
    others = [dict(zip(column["id"], column["verdict"], strict=True)) for _, column in beside]
    rows = [
        [
            line.claim + ("" if line.protocol == first["protocol"] else f" ({line.protocol})"),
            line.verdict,
            *(other.get(line.id, "–") for other in others),
            line.rival,
            f"{line.difference:+.1f} ({line.ci_low:+.1f} to {line.ci_high:+.1f})".replace("-", "−"),
            p_value(line.p_holm),
        ]
        for line in main.itertuples()
    ]
    header += ["Against", f"{METRIC_TITLES[first['metric']]}, difference", "p"]
    return Sheet(f"{first['paper']}: {first['corpus']}, {first['protocol']}", header, rows, len(header) - 2)


def write_claims(spec: dict[str, Any], scores: list[Path], predictions: list[Path], table: Path) -> None:
    """The job that judges each paper's claims."""
    config = Config(**spec["config"])
    studies = config.tables | config.sweeps
    keys = ["experiment", "column"]
    lines = read_results(scores).set_index(keys)
    tested = read_results(predictions).join(lines["corpus"], on=keys)
    metrics: dict[str, str] = {name: study.metric for name, study in studies.items()}
    families = []
    for paper, claims in config.claims.items():
        for (corpus, column), family in tested.groupby(["corpus", "column"], sort=False):
            if len(verdicts := judge(claims, family, metrics)):
                families.append(
                    verdicts.assign(
                        paper=paper,
                        corpus=corpus,
                        column=column,
                        protocol=[
                            lines.loc[(subject, column), "protocol"] for subject in verdicts["subject"]
                        ],
                        settings=[
                            studies[s.partition("/")[0]].columns[column].settings for s in verdicts["subject"]
                        ],
                    )
                )
    verdicts = pd.concat(families).round({"difference": 2, "ci_low": 2, "ci_high": 2, "p": 5, "p_holm": 5})
    save_sheets(findings_sheets(verdicts), verdicts, table)
