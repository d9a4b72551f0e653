"""`python -m seqkern.stages SPEC OUTPUT...` runs one job of the workflow."""

import importlib
import json
import sys
from pathlib import Path

from seqkern.errors import SeqkernError

if __name__ == "__main__":
    spec_file, *outputs = map(Path, sys.argv[1:])
    try:
        spec = json.loads(spec_file.read_bytes())
        importlib.import_module(spec["module"]).run(spec, outputs)
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
