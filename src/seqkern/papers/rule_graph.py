"""The job that asks Snakemake which rule reads from which."""

import subprocess
from pathlib import Path
from typing import Any

from seqkern.io.files import write_text
from seqkern.workflow.launching import snakemake_command


def trace_rules(spec: dict[str, Any], graph: Path) -> None:
    # A run that doesn't exist, so that the graph is the same whatever has been computed.
    arguments = [
        "results/traced/report.html",
        "--rulegraph",
        "--profile=none",
        "--config",
        "corpora=demo",
        "run=traced",
    ]
    write_text(graph, subprocess.check_output([*snakemake_command(), *arguments], encoding="utf-8"))
