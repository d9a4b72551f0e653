"""Put findings, tables and figures into one page."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from seqkern.corpus.corpus import read_corpus
from seqkern.io.files import write_text
from seqkern.io.tables.csv_files import read_csv
from seqkern.papers.claims import findings_sheets
from seqkern.papers.config import Config
from seqkern.papers.leaderboard import leaderboard_sheet
from seqkern.papers.results import read_results
from seqkern.papers.sensitivity import sensitivity_sheets
from seqkern.papers.tables import agreement_sheet, published_numbers, table_sheet
from seqkern.report.pages import inline_png, render


def write_report(
    spec: dict[str, Any],
    scores: list[Path],
    verdict_table: Path,
    figures: list[Path],
    listings: list[Path],
    page: Path,
) -> None:
    config = Config(**spec["config"])
    lines = read_results(scores)
    tables = [table_sheet(name, table, lines) for name, table in config.tables.items()]
    if boards := [file for file in scores if file.stem == "leaderboard"]:
        tables.append(leaderboard_sheet(config.leaderboard, read_results(boards)))
    verdicts = read_csv(verdict_table, ["difference", "ci_low", "ci_high", "p", "p_holm"])
    corpora = [read_corpus(path) for path in listings]
    html = render(
        "papers.html",
        synthetic=any(corpus.synthetic for corpus in corpora),
        counts=Counter(verdicts.drop_duplicates(["paper", "id"])["verdict"]),
        as_published=spec["as_published"],
        agreement=agreement_sheet(published_numbers(config, lines, spec["as_published"])),
        readings=sensitivity_sheets(config, lines, spec["as_published"]),
        findings=findings_sheets(verdicts),
        tables=tables,
        figures=[(inline_png(file.read_bytes()), spec["captions"][file.stem]) for file in figures],
        corpora=corpora,
        config=yaml.safe_dump(spec["config"], sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    write_text(page, html)
