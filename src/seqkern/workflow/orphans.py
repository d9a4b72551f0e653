"""Ending a job with the Snakemake that started it, which after a SIGKILL can't see to that itself."""

import os
import threading
from contextlib import suppress

_OWNER = "SEQKERN_JOB_OWNER"


def own_jobs() -> None:
    """Tie the jobs that this process starts to it. On a cluster, each worker does so again on its own node."""
    os.environ[_OWNER] = str(os.getpid())


def end_with_owner() -> None:
    if owner := os.environ.get(_OWNER):
        threading.Thread(target=_end_after, args=(int(owner),), daemon=True).start()


def _end_after(owner: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(owner).wait()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)
