"""A paper's claims, judged from the predictions."""

from fnmatch import filter as matching
from typing import Any

import pandas as pd

from seqkern.evaluation.statistics import SIGNIFICANCE, compare, correctness, holm
from seqkern.papers.config import Claim

# Two methods count as the same when the interval of their difference lies within this many points.
EQUIVALENCE = 3.0


def judge(claims: dict[str, Claim], predictions: pd.DataFrame, metrics: dict[str, str]) -> pd.DataFrame:
    """One row for each claim whose experiments are all in `predictions`, corrected as one family.

    `metrics` gives the metric of each table or sweep.
    """
    experiments = dict(iter(predictions.groupby("experiment", sort=False)))
    rows = []
    for name, claim in claims.items():
        subjects = matching(experiments, claim.subject)
        rivals = {
            pattern: [match for match in matching(experiments, pattern) if match not in subjects]
            for pattern in claim.beats + claim.equals
        }
        if not subjects or not all(rivals.values()):
            continue
        if claim.each:
            rivals = {match: [match] for matches in rivals.values() for match in matches}
        metric = metrics[subjects[0].partition("/")[0]]
        own = correctness(pd.concat(experiments[match] for match in subjects))
        tests = {
            rival: compare(own, correctness(pd.concat(experiments[match] for match in matches)), metric)
            for rival, matches in rivals.items()
        }
        rows.append(
            {"id": name, "claim": claim.text, "subject": subjects[0], "metric": metric}
            | _decisive(claim, tests)
        )
    if not rows:
        return pd.DataFrame()
    verdicts = pd.DataFrame(rows)
    verdicts["p_holm"] = holm(verdicts["p"].tolist())
    significant = verdicts["p_holm"] < SIGNIFICANCE
    verdicts["verdict"] = verdicts.pop("if_significant").where(significant, verdicts.pop("otherwise"))
    return verdicts


def _decisive(claim: Claim, tests: dict[str, Any]) -> dict[str, Any]:
    """The comparison that decides a claim, and the verdicts with and without a significant effect."""
    against = {rival: test for rival, test in tests.items() if claim.equals or test[0].value < 0}
    if against:
        # One significant exception refutes a claim, so the number of rivals counts against its p.
        rival = min(against, key=lambda name: (against[name][1], -abs(against[name][0].value)))
        p, if_significant = min(1.0, tests[rival][1] * len(tests)), "does not hold"
    else:
        # Beating all rivals needs every comparison to be significant, so the weakest decides.
        rival = max(tests, key=lambda name: (tests[name][1], -tests[name][0].value))
        p, if_significant = tests[rival][1], "holds"
    close = claim.equals and all(
        test[0].low >= -EQUIVALENCE and test[0].high <= EQUIVALENCE for test in tests.values()
    )
    difference = tests[rival][0]
    return {
        "rival": rival,
        "difference": difference.value,
        "ci_low": difference.low,
        "ci_high": difference.high,
        "p": p,
        "if_significant": "holds" if close else if_significant,
        "otherwise": "holds" if close else "undecided",
    }
