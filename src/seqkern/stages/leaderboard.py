"""Write the leaderboard as CSV, Markdown and LaTeX."""

from pathlib import Path
from typing import Any

from seqkern.config import Config
from seqkern.evaluation.results import read_results
from seqkern.report.leaderboard import leaderboard_numbers, leaderboard_sheet
from seqkern.report.sheet import save_sheets


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    boards = Config(**spec["config"]).leaderboard
    scores = read_results(spec["folder"], "scores", ["leaderboard"])
    save_sheets([leaderboard_sheet(boards, scores)], leaderboard_numbers(boards, scores), outputs[0])
