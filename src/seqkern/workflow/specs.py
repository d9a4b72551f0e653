"""Bringing the jobs' specs up to date. Snakemake sees their new times, and reruns what follows from them."""

import atexit
import json
import shutil
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

from seqkern.core.keys import file_states
from seqkern.io.files import write_text
from seqkern.workflow.jobs import CONTENTS, Job, Jobs

# In a spec, it makes the job run again although nothing else about it has changed.
_RENEWED = "renewed"


def write_specs(jobs: Jobs, *, dry: bool) -> None:
    """Write each spec that changed, or whose job's output is stale. A dry run writes them to a scratch folder."""
    for job in jobs:
        stale = _is_stale(job)
        if stale or not holds_spec(job):
            job.spec_file = str(scratch_folder() / job.spec_file) if dry else job.spec_file
            write_text(
                Path(job.spec_file), json.dumps(job.spec | ({_RENEWED: time.time_ns()} if stale else {}))
            )


def holds_spec(job: Job) -> bool:
    """Whether the job's spec on disk is the one that it has now."""
    written = _read(Path(job.spec_file)) or {}
    written.pop(_RENEWED, None)
    return json.dumps(written) == json.dumps(job.spec)


@cache
def scratch_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="seqkern-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _is_stale(job: Job) -> bool:
    """Whether a stage's folder has lost a file, or a corpus's recordings have changed since it was listed."""
    output = Path(job.output)
    if not job.output or not output.exists():
        return False
    if output.is_dir():
        listed = _read(output / CONTENTS)
        return listed is None or not set(listed) <= {file.name for file in output.iterdir()}
    seen = _read(output.with_suffix(".sources"))
    return seen is None or seen != file_states(seen)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else None
