"""Running this checkout and an earlier release side by side, with the same libraries."""

import compileall
import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

COMMITS = {"0.2.0": "a84117c"}
CURRENT = "now"
ROOT = Path(__file__).parents[1]
# The `seqkern` command of whichever source comes first on the path.
COMMAND = [sys.executable, "-c", "from seqkern.cli.app import main; main()"]


@contextmanager
def sources() -> Iterator[dict[str, dict[str, str]]]:
    """For each release and for this checkout, the environment that makes Python import it."""
    with tempfile.TemporaryDirectory() as scratch:
        for release, commit in COMMITS.items():
            archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(Path(scratch, release), filter="data")
        roots = {release: Path(scratch, release) for release in COMMITS} | {CURRENT: ROOT}
        for root in roots.values():
            compileall.compile_dir(root / "src", quiet=1)  # as pip does
        yield {name: {"PYTHONPATH": str(root / "src")} for name, root in roots.items()}
