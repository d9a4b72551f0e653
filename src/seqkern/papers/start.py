"""What happens before the first job: the config is checked, the folder locked, and the specs brought up to date."""

import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from seqkern.core.errors import SeqkernError
from seqkern.core.schema import validate
from seqkern.io.files import lock_folder, write_if_changed
from seqkern.papers import experiments
from seqkern.papers.captions import ILLUSTRATIONS
from seqkern.papers.config import Config
from seqkern.papers.plan import Plan
from seqkern.workflow.specs import holds_spec, scratch_folder, write_specs

# Snakemake's options that, like a dry run, start no job.
_ONLY_LOOKING = {
    "--dag",
    "--rulegraph",
    "--filegraph",
    "--d3dag",
    "--lint",
    "--summary",
    "-S",
    "--detailed-summary",
    "-D",
    "--list",
    "--list-rules",
    "-l",
    "--list-target-rules",
    "--lt",
    "--report",
}
# Held until the process ends, however it ends.
_locks: list[BaseFileLock] = []


def start(values: Mapping[str, Any], arguments: Collection[str], *, in_charge: bool, dry: bool) -> Plan:
    """The plan for a config. Only the process `in_charge` of a real run writes; a cluster's workers just read."""
    dry = dry or any(argument.partition("=")[0] in _ONLY_LOOKING for argument in arguments)
    try:
        config = validate(Config, values, "The config")
        if in_charge:
            _check_folder(config)
        if in_charge and not dry:
            _locks.append(lock_folder(Path("results")))
        plan = _plan(config, arguments, in_charge, keep=in_charge and not dry)
        if in_charge:
            write_specs(plan.jobs, dry=dry)
            plan.caption_folder = str(scratch_folder()) if dry else plan.caption_folder
            for name, caption in (plan.captions | ILLUSTRATIONS).items():
                write_if_changed(Path(plan.caption_file(name)), caption)
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
    return plan


def _plan(config: Config, arguments: Collection[str], in_charge: bool, keep: bool) -> Plan:
    studies = experiments.paper_studies(config)

    def with_leaderboard() -> Plan:
        return Plan(config, studies | {"leaderboard": experiments.leaderboard(config)}, keep=keep)

    if any(Path(argument).stem in ("leaderboard", "write_leaderboard") for argument in arguments):
        return with_leaderboard()
    # A finished leaderboard stays in the report while it is current, but is never started unasked.
    if Path("results", config.run_name, "specs/evaluate.leaderboard.json").exists():
        with suppress(SeqkernError):
            plan = with_leaderboard()
            finished = all(Path(folder).exists() for folder in plan.stages_behind("leaderboard"))
            if holds_spec(plan.jobs.by_rule["evaluate"]["leaderboard"]) and (finished or not in_charge):
                return plan
    return Plan(config, studies, keep=keep)


def _check_folder(config: Config) -> None:
    folder = Path("results", config.run_name)
    if folder.name in ("cache", "reference"):
        raise SeqkernError(f"run: {folder} is taken. Choose another name.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / "specs").is_dir():
        raise SeqkernError(
            f"{folder} holds files that seqkern didn't make. Choose another name: --config run=NAME"
        )
