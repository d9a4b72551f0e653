"""Runs the commands that the manual shows, and writes what they print into its pages.

    python scripts/renew_outputs.py [PAGE...]

Each page starts in an empty folder. The README needs EmoDB, and the papers' guide runs the whole demo.
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from transcripts import follow, run_command  # noqa: E402


def renew(page: Path) -> None:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        steps, renewed = follow(page.read_text(encoding="utf-8"), run_command)
    for step in steps:
        for place in (Path.home(), tempfile.gettempdir(), sys.prefix):
            if f"{place}/" in step.printed:
                sys.exit(f"{page.name}: `{step.command}` prints a path in {place}, which readers don't have.")
    page.write_text(renewed, encoding="utf-8")
    if steps:
        changed = sum(step.shown != step.printed for step in steps)
        seconds = time.perf_counter() - started
        print(f"{page.relative_to(ROOT)}: {changed} of {len(steps)} outputs changed, in {seconds:.0f} s")


if __name__ == "__main__":
    named = [Path(name).resolve() for name in sys.argv[1:]]
    for page in named or [*sorted(ROOT.glob("docs/**/*.md")), ROOT / "README.md"]:
        renew(page)
