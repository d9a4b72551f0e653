"""The verdicts on the papers' claims, as tables."""

import pandas as pd

from seqkern.metrics.wording import METRIC_TITLES, p_value, signed
from seqkern.report.sheets import Sheet

METHOD = (
    "The lead is that of the paper's choice over its strongest rival, in points, with a 95% interval over speakers. "
    "The claim needs it to lie in the range given: a setting counts as best if it falls less than the margin short "
    "of every other. The raw p goes with the interval. The adjusted p has Holm's correction for all the claims of "
    "this table, and a verdict needs it below 0.05, so a claim can be undecided although its interval is clear."
)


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
