"""The job that judges each paper's claims in every column, and under every fair reading."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.metrics.significance import correctness
from seqkern.papers.claims import FAILS, HOLDS, judge, sides
from seqkern.papers.config import Claim, Config
from seqkern.papers.findings import findings_sheets
from seqkern.papers.naming import in_words
from seqkern.papers.results import read_results
from seqkern.report.sheets import save_sheets

DEPENDS = "depends on the reading"


def write_claims(spec: dict[str, Any], scores: list[Path], predictions: list[Path], table: Path) -> None:
    config = Config(**spec["config"])
    verdicts = all_verdicts(config, read_results(scores), read_results(predictions), spec["as_published"])
    save_sheets(findings_sheets(verdicts), verdicts, table)


def all_verdicts(
    config: Config, scores: pd.DataFrame, predictions: pd.DataFrame, as_published: list[str]
) -> pd.DataFrame:
    """One row for each claim and column. `outcome` is that column's alone, and `verdict` allows for other readings."""
    columns: dict[str, dict[str, pd.DataFrame]] = {}
    for (name, column), tested in predictions.groupby(["experiment", "column"], sort=False):
        columns.setdefault(column, {})[name] = correctness(tested)
    main = {
        name: each
        for column in columns
        for name, each in columns[column].items()
        if column == config.main_column(name)
    }
    metrics: dict[str, str] = {name: study.metric for name, study in (config.tables | config.sweeps).items()}
    lines, families = scores.set_index(["experiment", "column"]), []
    for (paper, role), claims in _families(config, list(main)).items():
        for column, results in columns.items():
            reading = config.readings.get(column)
            if reading and reading.leaks:
                continue
            # The whole family is judged again, so that a reading's p is corrected as much as ours.
            for row in judge(claims, main | results if reading else results, metrics).to_dict("records"):
                subject = row["subject"]
                own, rivals = sides(claims[row["id"]], list(main))
                if reading and not results.keys() & {
                    *own,
                    *(name for names in rivals.values() for name in names),
                }:
                    continue
                line = lines.loc[subject, column if subject in results else config.main_column(subject)]
                row |= {"rival": in_words(config, row["rival"]), "paper": paper, "corpus": line["corpus"]}
                row |= {
                    "column": column,
                    "protocol": line["protocol"],
                    "reading": reading.title if reading else "",
                }
                row["settings"] = "paper" if reading else config.study_of(subject).columns[column].settings
                if role not in as_published:
                    elsewhere = f"not reproduced on {line['corpus'].removesuffix(' E-set')}"
                    row["verdict"] = {HOLDS: "reproduced", FAILS: elsewhere}.get(
                        row["verdict"], row["verdict"]
                    )
                families.append(
                    row | {"outcome": row["verdict"], "is_main": column == config.main_column(subject)}
                )
    verdicts = pd.DataFrame(families)
    is_main = verdicts.pop("is_main")
    fair = verdicts["outcome"].where(is_main | (verdicts["reading"] != ""))
    disputed = fair.groupby([verdicts["paper"], verdicts["id"]]).transform("nunique") > 1
    verdicts.loc[is_main & disputed, "verdict"] = DEPENDS
    return verdicts.round({"difference": 2, "ci_low": 2, "ci_high": 2, "p": 5, "p_holm": 5})


def _families(config: Config, names: list[str]) -> dict[tuple[str, str], dict[str, Claim]]:
    """The claims that are corrected together: one paper's, on letters or on emotions."""
    families: dict[tuple[str, str], dict[str, Claim]] = {}
    for paper, claims in config.claims.items():
        for name, claim in claims.items():
            for subject in sides(claim, names)[0][:1]:
                families.setdefault((paper, config.study_of(subject).corpus), {})[name] = claim
    return families
