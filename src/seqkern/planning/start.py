"""What happens before the first job: the config is checked, the folder locked, and the specs brought up to date."""

import json
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from seqkern.config import Config, validate
from seqkern.errors import SeqkernError
from seqkern.files import holds, lock_folder, write_if_changed, write_text
from seqkern.planning import experiments
from seqkern.planning.figures import ILLUSTRATIONS
from seqkern.planning.keys import file_states, key_of
from seqkern.planning.plan import CACHE, Plan

# Held until the process ends, however it ends.
_locks: list[BaseFileLock] = []


def start(values: Mapping[str, Any], arguments: Collection[str], in_charge: bool) -> Plan:
    """The plan for a config. Only the process `in_charge` of a run writes; a cluster's workers just read."""
    try:
        plan = _plan(validate(Config, values, "The config"), arguments, in_charge)
        if in_charge:
            _check_folder(plan)
            _locks.append(lock_folder(Path("results")))
            _check_steps(plan)
            _write_specs(plan)
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
    return plan


def _plan(config: Config, arguments: Collection[str], in_charge: bool) -> Plan:
    if config.comparison:
        return Plan(config, {"comparison": experiments.comparison(config)})
    studies = experiments.paper_studies(config)

    def with_leaderboard() -> Plan:
        return Plan(config, studies | {"leaderboard": experiments.leaderboard(config)})

    if any(Path(argument).name in ("leaderboard", "leaderboard.csv") for argument in arguments):
        return with_leaderboard()
    # A finished leaderboard stays in the report while it is current, but is never started unasked.
    folder = Path("results", config.run_name)
    if (folder / "specs/evaluate.leaderboard.json").exists():
        with suppress(SeqkernError):
            plan = with_leaderboard()
            job = plan.jobs["evaluate"]["leaderboard"]
            finished = all(Path(path).exists() for path in job.inputs)
            if holds(Path(job.spec_file), json.dumps(job.spec)) and (finished or not in_charge):
                return plan
    return Plan(config, studies)


def _check_folder(plan: Plan) -> None:
    folder = Path(plan.folder)
    if folder.name in ("cache", "reference"):
        raise SeqkernError(f"run: {folder} is taken. Choose another name.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / "specs").is_dir():
        raise SeqkernError(
            f"{folder} holds files that seqkern didn't make. Choose another name: --config run=NAME"
        )


def _check_steps(plan: Plan) -> None:
    """Have every estimator check its parameters. That imports NumPy, so it is done once for a given plan."""
    passed = Path(CACHE, "checked", key_of([list(jobs) for jobs in plan.jobs.values()]))
    if passed.exists():
        return
    from seqkern.methods.building import check_method

    sys.path.insert(0, str(Path.cwd()))  # Jobs find a user's own modules here too.
    for study in plan.studies.values():
        for experiment in study:
            try:
                check_method(experiment.method)
            except SeqkernError as error:
                raise SeqkernError(f"{experiment.name}: {error}") from None
    write_text(passed, "")


def _write_specs(plan: Plan) -> None:
    """Rewrite the specs that changed. Snakemake sees their new times, and reruns what follows from them."""
    texts = {job.spec_file: json.dumps(job.spec) for jobs in plan.jobs.values() for job in jobs.values()}
    texts |= {plan.caption_file(name): caption for name, caption in (plan.captions | ILLUSTRATIONS).items()}
    for name, text in texts.items():
        write_if_changed(Path(name), text)
    for job in plan.jobs["corpus"].values():
        trigger = Path(job.inputs[0])
        record = trigger.with_suffix(".sources")
        seen = json.loads(record.read_bytes()) if record.exists() else {}
        if not trigger.exists() or seen != file_states(list(seen)):
            write_text(trigger, str(time.time_ns()))
