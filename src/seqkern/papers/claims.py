"""The papers' claims, judged from the predictions in every column and under every fair reading.

A claim says that its subject's lead over every rival lies in some range: above 0 for "beats", above minus a margin
for "is best", and within a margin of 0 for "makes no difference". It holds if every lead is shown to lie inside,
and fails if one is shown to lie outside. The tests are the t tests that go with the intervals.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import filter as matching
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.metrics.intervals import SIGNIFICANCE, Estimate, Mean
from seqkern.metrics.significance import correctness, difference, holm
from seqkern.metrics.wording import METRIC_TITLES, p_value, signed
from seqkern.papers.config import Claim, Config, in_words
from seqkern.papers.results import read_results
from seqkern.report.sheets import Sheet, save_sheets

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"

DEPENDS = "depends on the reading"

METHOD = (
    "The lead is that of the paper's choice over its strongest rival, in points, with a 95% interval over speakers. "
    "The claim needs it to lie in the range given: a setting counts as best if it falls less than the margin short "
    "of every other. The raw p goes with the interval. The adjusted p has Holm's correction for all the claims of "
    "this table, and a verdict needs it below 0.05, so a claim can be undecided although its interval is clear."
)


@dataclass(frozen=True)
class Evidence:
    """The `lead` over the `rival` that decides a claim, whether that `supports` it, and the two-sided `p`."""

    rival: str
    lead: Estimate
    supports: bool
    p: float


def judge(
    claims: dict[str, Claim], results: Mapping[str, pd.DataFrame], metrics: dict[str, str]
) -> pd.DataFrame:
    """One row for each claim whose experiments all have `results`, corrected as one family.

    `results` has each experiment's `correctness`, and `metrics` the metric of each table or sweep.
    """
    rows = []
    for name, claim in claims.items():
        subjects, rivals = sides(claim, list(results))
        if not subjects or not all(rivals.values()):
            continue
        metric, own = metrics[subjects[0].partition("/")[0]], _pooled(results, subjects)
        seen = evidence(
            claim,
            {rival: difference(own, _pooled(results, names), metric) for rival, names in rivals.items()},
        )
        rows.append(
            {
                "id": name,
                "claim": claim.text,
                "subject": subjects[0],
                "metric": metric,
                "rival": rivals[seen.rival],
            }
            | {
                "needs": _needed(claim),
                "difference": seen.lead.value,
                "ci_low": seen.lead.low,
                "ci_high": seen.lead.high,
            }
            | {"p": seen.p, "verdict": HOLDS if seen.supports else FAILS}
        )
    if not rows:
        return pd.DataFrame()
    verdicts = pd.DataFrame(rows)
    verdicts["p_holm"] = holm(verdicts["p"].tolist())
    verdicts["verdict"] = verdicts.pop("verdict").where(verdicts["p_holm"] < SIGNIFICANCE, UNDECIDED)
    return verdicts


def sides(claim: Claim, names: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """Those of the experiments that make up the claim's subject, and each of its rivals."""
    subjects = matching(names, claim.subject)
    rivals = {
        pattern: [match for match in matching(names, pattern) if match not in subjects]
        for pattern in claim.beats + claim.equals
    }
    if claim.each and all(rivals.values()):
        rivals = {match: [match] for matches in rivals.values() for match in matches}
    return subjects, rivals


def evidence(claim: Claim, leads: dict[str, Mean]) -> Evidence:
    """What the subject's `leads` over its rivals say about a claim."""
    low, high = _range(claim)
    outside = {name: min(lead.p_below(low), 1 - lead.p_below(high)) for name, lead in leads.items()}
    supports = all(low < lead.value < high for lead in leads.values())
    # Support needs every rival, so the weakest decides. One rival can refute, so their number counts against it.
    p = 2 * (1 - min(outside.values())) if supports else 2 * min(outside.values()) * len(leads)
    rival = min(leads, key=lambda name: min(leads[name].value - low, high - leads[name].value))
    if claim.equals:
        return Evidence(rival, leads[rival].interval(), supports, min(p, 1.0))
    least = Estimate(
        leads[rival].value,
        min(lead.interval().low for lead in leads.values()),
        min(lead.interval(SIGNIFICANCE / len(leads)).high for lead in leads.values()),
    )
    return Evidence(rival, least, supports, min(p, 1.0))


def _range(claim: Claim) -> tuple[float, float]:
    return -claim.allowance, claim.allowance if claim.equals else np.inf


def _needed(claim: Claim) -> str:
    if claim.equals:
        return f"within ±{claim.allowance:g}"
    return f"above −{claim.allowance:g}" if claim.allowance else "above 0"


def _pooled(results: Mapping[str, pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """The mean of experiments, in which each series of a sweep counts the same however many points it has."""
    series = groupby(names, key=lambda name: name.rpartition("/")[0])
    means = [
        pd.concat([results[name]["correct"] for name in line], axis=1).mean(axis=1) for _, line in series
    ]
    return results[names[0]].assign(correct=pd.concat(means, axis=1).mean(axis=1))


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


def findings_sheets(verdicts: pd.DataFrame) -> list[Sheet]:
    """Two sheets for each paper and corpus: the verdicts with their evidence, and the outcomes in other conditions."""
    sheets = []
    for _, family in verdicts.groupby(["paper", "corpus"], sort=False):
        (_, main), *others = family.groupby("column", sort=False)
        sheets.append(_evidence(main))
        if others:
            sheets.append(_other_outcomes(main, [column for _, column in others]))
    sheets[0].notes.append(METHOD)
    return sheets


def _evidence(main: pd.DataFrame) -> Sheet:
    first = main.iloc[0]
    rows = [
        [
            line.claim + ("" if line.protocol == first["protocol"] else f" ({line.protocol.capitalize()}.)"),
            line.verdict,
            line.rival,
            f"{signed(line.difference)} ({signed(line.ci_low)} to {signed(line.ci_high)})",
            line.needs,
            p_value(line.p),
            p_value(line.p_holm),
        ]
        for line in main.itertuples()
    ]
    lead = f"{METRIC_TITLES[first['metric']]}, lead"
    header = ["Claim", "Verdict", "Strongest rival", lead, "Needs", "Raw p", "Adjusted p"]
    return Sheet(f"{first['paper']}'s claims on {first['corpus']}, {first['protocol']}", header, rows, 3)


def _other_outcomes(main: pd.DataFrame, others: list[pd.DataFrame]) -> Sheet:
    def heading(line: pd.Series) -> str:
        if line["reading"]:
            return f"Reading: {line['reading'][:1].lower()}{line['reading'][1:]}"
        return "The library's defaults" if line["settings"] == "defaults" else line["protocol"].capitalize()

    outcomes = [dict(zip(column["id"], column["outcome"], strict=True)) for column in [main, *others]]
    rows = [[line.claim, *(each.get(line.id, "–") for each in outcomes)] for line in main.itertuples()]
    header = ["Claim", "Our reading", *(heading(column.iloc[0]) for column in others)]
    note = "A verdict depends on the reading where a column that is headed “Reading” differs from ours."
    first = main.iloc[0]
    return Sheet(
        f"{first['paper']}'s claims on {first['corpus']}, in other conditions",
        header,
        rows,
        len(header),
        [note],
    )
