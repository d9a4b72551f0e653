"""Write one table as CSV, Markdown and LaTeX."""

from pathlib import Path
from typing import Any

from seqkern.config import Table
from seqkern.evaluation.results import read_results
from seqkern.report.sheet import save_sheets
from seqkern.report.tables import table_numbers, table_sheet


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    name, table = spec["name"], Table(**spec["table"])
    scores = read_results(spec["folder"], "scores", spec["studies"])
    save_sheets([table_sheet(name, table, scores)], table_numbers(name, table, scores), outputs[0])
