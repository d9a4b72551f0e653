"""Our methods and the peers in the same folds, beside published figures."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.metrics.wording import METRIC_COLUMNS, METRIC_TITLES, with_interval
from seqkern.papers.config import Board, Config
from seqkern.papers.results import read_results
from seqkern.report.sheets import Sheet, save_sheets

NOTE = (
    "Per cent, with 95% intervals over speakers. These are development scores, biased upward because "
    "the recipes were chosen on these corpora. Published figures come from other code, and some from other splits."
)


def leaderboard_numbers(boards: dict[str, Board], scores: pd.DataFrame) -> pd.DataFrame:
    lines = []
    for score in scores.to_dict("records"):
        board = boards[score["column"]]
        line = {"board": score["column"], "corpus": score["corpus"], "protocol": score["protocol"]}
        line |= {"method": score["experiment"], "metric": board.metric}
        line |= zip(["score", "ci_low", "ci_high"], map(score.get, METRIC_COLUMNS[board.metric]), strict=True)
        lines.append(line | {"outside": board.outside})
    return pd.DataFrame(lines)


def leaderboard_sheet(boards: dict[str, Board], scores: pd.DataFrame) -> Sheet:
    numbers = leaderboard_numbers(boards, scores)
    methods = list(numbers["method"].unique())
    rows = []
    for name, board in boards.items():
        cells = {
            line.method: with_interval(line.score, line.ci_low, line.ci_high)
            for line in numbers[numbers["board"] == name].itertuples()
        }
        title = f"{board.title}, {METRIC_TITLES[board.metric]}"
        rows.append([title, board.outside, *(cells.get(method, "–") for method in methods)])
    return Sheet(
        "Leaderboard", ["Corpus and protocol", "Published", *methods], rows, n_labels=2, notes=[NOTE]
    )


def write_leaderboard(spec: dict[str, Any], scores: list[Path], table: Path) -> None:
    """The job that writes the leaderboard as CSV, Markdown and LaTeX."""
    asked = Config(**spec["config"]).leaderboard, read_results(scores)
    save_sheets([leaderboard_sheet(*asked)], leaderboard_numbers(*asked), table)
