"""`python -m seqkern.workflow SPEC --NAME FILE... ...` runs one job on the files that its rule names."""

import json
import os
import sys
from pathlib import Path

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.process import print_utf8_to_pipes, spare_the_collector
from seqkern.workflow.orphans import end_with_owner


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


if __name__ == "__main__":
    spare_the_collector()
    end_with_owner()
    print_utf8_to_pipes()
    try:
        run_job(*sys.argv[1:])
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
