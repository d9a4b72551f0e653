"""`python -m seqkern.workflow SPEC --NAME FILE... ...` runs one job on the files that its rule names."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.process import print_utf8_to_pipes, spare_the_collector
from seqkern.workflow import OWNER_VARIABLE


def run_job(spec_file: str, *arguments: str) -> None:
    """Call the spec's function. A parameter that is annotated as a `Path` gets one, and any other a list."""
    spec = json.loads(Path(spec_file).read_bytes())
    files: dict[str, list[Path]] = {}
    for argument in arguments:
        if argument.startswith("--"):
            paths = files[argument[2:]] = []
        else:
            paths.append(Path(argument).absolute())
    # The user's own modules, and the files that settings name, are where the run was started.
    os.chdir(spec.get("working_folder", "."))
    registry.search_working_folder()
    function = registry.load(spec["function"])
    single = {name for name, kind in function.__annotations__.items() if kind is Path}
    function(spec, **{name: paths[0] if name in single else paths for name, paths in files.items()})


def _end_after(owner: int) -> None:
    """End with the Snakemake that started this job, which after a SIGKILL can't see to that itself."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(owner).wait()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)


if __name__ == "__main__":
    spare_the_collector()
    if owner := os.environ.get(OWNER_VARIABLE):
        threading.Thread(target=_end_after, args=(int(owner),), daemon=True).start()
    print_utf8_to_pipes()
    try:
        run_job(*sys.argv[1:])
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
