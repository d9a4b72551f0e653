"""The verdicts on the papers' claims, as a table."""

import pandas as pd

from seqkern.evaluation.results import METRIC_TITLES
from seqkern.report.sheet import Sheet, p_value
from seqkern.report.tables import column_title

METHOD = (
    "A verdict needs a paired test that swaps two methods' results by speaker, with Holm's correction over one "
    "paper's claims on one corpus and column. “No difference” holds when the 95% interval lies within ±3 points. "
    "Where a claim has several rivals, the deciding one is shown."
)


def findings_sheet(verdicts: pd.DataFrame, title: str = "The papers' claims") -> Sheet:
    """Each claim under the paper's protocol and settings, with the verdict of the column beside it."""
    rows = []
    for _, both in verdicts.groupby(["paper", "id"], sort=False):
        main, *others = both.itertuples()
        interval = f"{main.difference:+.1f} ({main.ci_low:+.1f} to {main.ci_high:+.1f})".replace("-", "−")
        beside = [
            f"{other.verdict} ({column_title(other.protocol, other.settings).lower()})" for other in others
        ]
        rows.append(
            [
                main.claim,
                main.verdict,
                f"{main.corpus}, {main.protocol}",
                "; ".join(beside) or "–",
                main.rival,
                f"{METRIC_TITLES[main.metric]} {interval}",
                p_value(main.p_holm),
            ]
        )
    header = ["Claim", "Verdict", "Corpus and protocol", "Beside it", "Against", "Difference, points", "p"]
    return Sheet(title, header, rows, n_labels=5, notes=[METHOD])
