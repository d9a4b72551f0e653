"""Put findings, tables and figures into one page."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from seqkern.config import Config
from seqkern.corpora.corpus import Corpus
from seqkern.corpora.sheets import read_csv
from seqkern.evaluation.results import read_results
from seqkern.files import write_text
from seqkern.report.findings import findings_sheets
from seqkern.report.leaderboard import leaderboard_sheet
from seqkern.report.pages import inline_png, render
from seqkern.report.tables import table_sheet


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    config, folder = Config(**spec["config"]), Path(spec["folder"])
    scores = read_results(folder, "scores", spec["studies"])
    tables = [table_sheet(name, table, scores) for name, table in config.tables.items()]
    if "leaderboard" in spec["studies"]:
        tables.append(leaderboard_sheet(config.leaderboard, read_results(folder, "scores", ["leaderboard"])))
    verdicts = read_csv(folder / "tables/claims.csv", ["difference", "ci_low", "ci_high", "p", "p_holm"])
    corpora = [Corpus.load(path) for path in spec["corpora"]]
    page = render(
        "papers.html",
        synthetic=any(corpus.synthetic for corpus in corpora),
        counts=Counter(verdicts.drop_duplicates(["paper", "id"])["verdict"]),
        findings=findings_sheets(verdicts),
        tables=tables,
        figures=[
            (inline_png((folder / "figures" / f"{name}.png").read_bytes()), caption)
            for name, caption in spec["captions"].items()
        ],
        corpora=corpora,
        config=yaml.safe_dump(spec["config"], sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    write_text(outputs[0], page)
