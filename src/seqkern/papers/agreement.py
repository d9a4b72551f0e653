"""How near the measured tables come to the published ones."""

import pandas as pd

from seqkern.metrics.wording import signed
from seqkern.papers.config import Config
from seqkern.papers.tables import table_numbers
from seqkern.report.sheets import Sheet

_SHOWN = [
    "table",
    "setting",
    "corpus",
    "protocol",
    "published_on",
    "published",
    "accuracy",
    "ci_low",
    "ci_high",
]


def published_numbers(config: Config, scores: pd.DataFrame, as_published: list[str]) -> pd.DataFrame:
    """Each published accuracy beside ours, and whether the two are of the `same_corpus`."""
    tables = [
        table_numbers(name, table, scores).assign(table=name, same_corpus=table.corpus in as_published)
        for name, table in config.tables.items()
        if table.metric == "accuracy"
    ]
    return pd.concat(tables).dropna(subset="published")[[*_SHOWN, "same_corpus"]].astype({"published": float})


def agreement_sheet(numbers: pd.DataFrame) -> Sheet:
    rows = []
    for (table, corpus), lines in numbers.groupby(["table", "corpus"], sort=False):
        gap = (lines["accuracy"] - lines["published"]).where(lines["same_corpus"]).mean()
        ranks = lines[["accuracy", "published"]].rank().corr().iloc[0, 1]
        rows.append(
            [table.replace("table", "Table "), corpus, str(len(lines)), signed(gap), signed(ranks, "+.2f")]
        )
    header = ["Table", "Corpus", "Figures", "Ours minus theirs, mean", "Rank correlation"]
    note = (
        "Accuracies compare only on the paper's own corpus. The rank correlation is Spearman's: 1 if the rows come "
        "in the published order, and near 0 if the two orders are unrelated. With so few rows it is a rough guide."
    )
    return Sheet("Agreement with the kernel paper's tables", header, rows, 2, [note])
