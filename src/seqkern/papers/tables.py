"""The tables of the config: their numbers, their shape in the paper, and how near they come to the published ones."""

import json
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.metrics.wording import METRIC_COLUMNS, METRIC_TITLES, number, signed, with_interval
from seqkern.papers.config import Config, Table
from seqkern.papers.results import AGAINST_THE_REST, FOLD_RANGE, read_results
from seqkern.report.sheets import Sheet, save_sheets

_SCORES = [*METRIC_COLUMNS["accuracy"], *METRIC_COLUMNS["uar"], *FOLD_RANGE]
_SETTINGS = {"paper": "our reading", "defaults": "the library's defaults"}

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


def table_numbers(name: str, table: Table, scores: pd.DataFrame) -> pd.DataFrame:
    """The first column's scores have plain names; those of the others start with the column's name."""
    by_experiment = scores.set_index(["experiment", "column"])
    lines = []
    for row_name, row in table.rows.items():
        line: dict[str, Any] = {"setting": ", ".join(row.cells), "corpus": "", "published": row.published}
        for column in row.columns or table.columns:
            prefix = _prefix(table, column)
            score = by_experiment.loc[f"{name}/{row_name}", column]
            fields = [*_SCORES, *(AGAINST_THE_REST if table.against_the_rest else []), "protocol"]
            line |= {prefix + field: score[field] for field in fields}
            line |= {"corpus": score["corpus"], f"{prefix}settings": table.columns[column].settings}
            if table.dimensions:
                line["dimension"] = int(score["dimension"])
            matched = [
                any(fnmatch(point, pattern) for pattern in row.best_of) for point in scores["experiment"]
            ]
            if len(swept := scores[matched].query("column == @column")):
                line[f"{prefix}best_on_test"] = swept[table.metric].max()
        if table.published_on:
            line["published_on"] = table.published_on
        lines.append(line)
    return pd.DataFrame(lines)


def table_sheet(name: str, table: Table, scores: pd.DataFrame) -> Sheet:
    numbers = table_numbers(name, table, scores)
    cells = pd.DataFrame(_shown_columns(table, numbers))
    labels = pd.DataFrame([row.cells for row in table.rows.values()], columns=table.headings)
    if table.pivot:
        index = pd.MultiIndex.from_frame(labels)
        wide = cells.set_axis(index).unstack(sort=False).fillna("–")
        order = [(field, group) for group in labels.iloc[:, -1].unique() for field in cells]
        cells = wide[order].set_axis([f"{group}: {field}" for field, group in order], axis=1)
        labels = cells.index.to_frame()
    rows = [[*label, *values] for label, values in zip(labels.to_numpy(), cells.to_numpy(), strict=True)]
    measure = "Scores" if table.against_the_rest else METRIC_TITLES[table.metric]
    notes = [f"{measure} in per cent, with 95% intervals."]
    if table.published_on:
        notes.append(f"Published figures are for {table.published_on}.")
    notes = [" ".join([*notes, table.note]).strip(), *_choices(name, table, scores)]
    title = f"{table.title}, on {numbers['corpus'].iloc[0]}"
    return Sheet(title, [*labels, *cells], rows, labels.shape[1], notes)


def _column_title(protocol: str, settings: str) -> str:
    return f"{protocol[:1].upper()}{protocol[1:]}, {_SETTINGS[settings]}"


def _shown_columns(table: Table, numbers: pd.DataFrame) -> dict[str, list[str]]:
    shown = {}
    if table.dimensions:
        shown["Dimension"] = [str(value) for value in numbers["dimension"]]
    if numbers["published"].notna().any():
        shown["Published"] = [number(value) for value in numbers["published"]]
    settings_differ = len({column.settings for column in table.columns.values()}) > 1
    for name, column in table.columns.items():
        prefix = _prefix(table, name)
        if f"{prefix}protocol" not in numbers:
            continue
        protocol = numbers[f"{prefix}protocol"].dropna().iloc[0]
        title = _column_title(protocol, column.settings) if settings_differ else protocol.capitalize()
        if table.against_the_rest:
            if not prefix:
                values = numbers[AGAINST_THE_REST].to_numpy()
                shown[f"{title}: each against the rest"] = [with_interval(*line) for line in values]
            title += f": {METRIC_TITLES[table.metric]}"
        values = numbers[[prefix + field for field in METRIC_COLUMNS[table.metric]]].to_numpy()
        shown[title] = [with_interval(*line) for line in values]
        if not prefix and protocol.startswith("random"):
            shown["Range of the splits"] = [
                f"{low:.0f}–{high:.0f}" for low, high in numbers[FOLD_RANGE].to_numpy()
            ]
        if table.corpus == "letters" and table.metric == "accuracy":  # AN4's classes are far from even.
            shown[f"UAR with {_SETTINGS[column.settings]}"] = [
                number(value, ".1f") for value in numbers[f"{prefix}uar"]
            ]
        if not prefix and "best_on_test" in numbers:
            shown["Best on test"] = [number(value, ".1f") for value in numbers["best_on_test"]]
    return shown


def _choices(name: str, table: Table, scores: pd.DataFrame) -> list[str]:
    """What a search picked, or a variational mixture kept, in the first column's folds."""
    notes = []
    first = scores[scores["column"] == next(iter(table.columns))].set_index("experiment")["chosen"]
    for row_name, row in table.rows.items():
        folds = json.loads(first.get(f"{name}/{row_name}", "[{}]"))
        if "components kept" in folds[0]:
            means = pd.DataFrame([fold["components kept"] for fold in folds]).mean()
            kept = ", ".join(f"{label} {mean:.1f}" for label, mean in means.items())
            notes.append(f"{row.cells[0]} components kept, mean of the folds: {kept}.")
        elif folds[0] and all("." in key for key in folds[0]):  # A search names the step of each choice.
            picks = Counter(
                ", ".join(f"{k.rpartition('.')[2]} {v}" for k, v in fold.items()) for fold in folds
            )
            counted = "; ".join(f"{pick} ({count} of {len(folds)})" for pick, count in picks.most_common())
            notes.append(f"{', '.join(row.cells)}: {counted}.")
    return notes


def _prefix(table: Table, column: str) -> str:
    return "" if column == next(iter(table.columns)) else f"{column}_"


def write_table(spec: dict[str, Any], scores: list[Path], table: Path) -> None:
    """The job that writes one table as CSV, Markdown and LaTeX."""
    asked = spec["name"], Table(**spec["table"]), read_results(scores)
    save_sheets([table_sheet(*asked)], table_numbers(*asked), table)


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
