"""The scores under other readings of the papers, beside those under ours."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.metrics.wording import METRIC_COLUMNS, METRIC_TITLES, number, signed, with_interval
from seqkern.papers.config import Config, Interpretation, in_words, published_score
from seqkern.papers.results import read_results
from seqkern.report.sheets import Sheet, save_sheets

_OURS, _OTHER = ["main", "main_ci_low", "main_ci_high"], ["score", "ci_low", "ci_high"]


def sensitivity_numbers(config: Config, scores: pd.DataFrame) -> pd.DataFrame:
    """One line for each reading and each experiment that it changes."""
    by_experiment, lines = scores.set_index(["experiment", "column"]), []
    for line in scores[scores["column"].isin(list(config.readings))].to_dict("records"):
        name, reading = line["experiment"], config.readings[line["column"]]
        metric, main = config.study_of(name).metric, by_experiment.loc[name, config.main_column(name)]
        lines.append(
            {"reading": line["column"], "experiment": name, "setting": in_words(config, [name])}
            | {"corpus": line["corpus"], "metric": metric, "published": published_score(config, name)}
            | dict(zip(["main_protocol", *_OURS], main[["protocol", *METRIC_COLUMNS[metric]]], strict=True))
            | {new: line[old] for new, old in zip(_OTHER, METRIC_COLUMNS[metric], strict=True)}
            | {"protocol": line["protocol"], "after_the_fact": reading.after_the_fact, "leaks": reading.leaks}
        )
    return pd.DataFrame(lines).astype({"published": float})


def sensitivity_sheets(config: Config, scores: pd.DataFrame, as_published: list[str]) -> list[Sheet]:
    if not config.readings:
        return []
    sheets = []
    for name, lines in sensitivity_numbers(config, scores).groupby("reading", sort=False):
        reading, first = config.readings[name], lines.iloc[0]
        rows = [
            [line["setting"], number(line["published"])]
            + [with_interval(*(line[column] for column in side)) for side in (_OURS, _OTHER)]
            + [signed(line["score"] - line["main"])]
            for line in lines.to_dict("records")
        ]
        header = [
            "Setting",
            "Published",
            f"Our reading, {first['main_protocol']}",
            f"This one, {first['protocol']}",
            "Change",
        ]
        notes = [f"{reading.why} {METRIC_TITLES[first['metric']]} in per cent, with 95% intervals."]
        if config.study_of(first["experiment"]).corpus in as_published and lines["published"].notna().all():
            notes.append(_distances(lines))
        sheets.append(
            Sheet(f"{reading.title}, on {first['corpus']}{_mark(reading)}", header, rows, notes=notes)
        )
    return sheets


def _mark(reading: Interpretation) -> str:
    facts = {"a deliberate leak": reading.leaks, "tried after seeing a gap": reading.after_the_fact}
    marks = [mark for mark, applies in facts.items() if applies]
    return f" ({', '.join(marks)})" if marks else ""


def _distances(lines: pd.DataFrame) -> str:
    gaps = lines[["main", "score"]].sub(lines["published"], axis=0).abs()
    tables = gaps.groupby(lines["experiment"].str.partition("/")[0].str.replace("table", "Table ")).mean()
    changes = "; ".join(
        f"{table} from {ours:.1f} to {other:.1f}" for table, (ours, other) in tables.iterrows()
    )
    return f"The mean distance from the published figures changes, in points: {changes}."


def write_sensitivity(spec: dict[str, Any], scores: list[Path], table: Path) -> None:
    """The job that writes them as CSV, Markdown and LaTeX."""
    asked = Config(**spec["config"]), read_results(scores)
    save_sheets(sensitivity_sheets(*asked, spec["as_published"]), sensitivity_numbers(*asked), table)
