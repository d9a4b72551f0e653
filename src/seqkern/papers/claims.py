"""A paper's claims, judged from the predictions.

A claim says that its subject's lead over every rival lies in some range: above 0 for "beats", above minus a margin
for "is best", and within a margin of 0 for "makes no difference". It holds if every lead is shown to lie inside,
and fails if one is shown to lie outside. The tests are the t tests that go with the intervals.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import filter as matching
from itertools import groupby

import numpy as np
import pandas as pd

from seqkern.metrics.intervals import SIGNIFICANCE, Estimate, Mean
from seqkern.metrics.significance import difference, holm
from seqkern.papers.config import Claim

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"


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
