"""UEA and UCR problems: a .ts file, or a folder with X_TRAIN.ts and X_TEST.ts."""

from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.listing import SPLITS, Listing, Tree
from seqkern.io.measuring import Row
from seqkern.io.ts_files import is_ts, read_cases


def rows_of(path: Path) -> list[Row]:
    cases = read_cases(path)
    return [{"path": str(path), "item": item, "label": case.label} for item, case in enumerate(cases)]


def recognises(tree: Tree) -> bool:
    return any(map(is_ts, tree.files)) and not tree.audio


def read_problem(tree: Tree) -> Listing:
    """The archive keeps variants of a problem beside it, so the files named after the folder come first."""
    problems: dict[str, list[tuple[Path, str]]] = {}
    for file in filter(is_ts, tree.files):
        problem, _, ending = file.stem.rpartition("_")
        split = SPLITS.get(ending.lower(), "")
        problems.setdefault(problem if split else file.stem, []).append((file, split))
    chosen = [
        files for name, files in problems.items() if len(problems) == 1 or name == files[0][0].parent.name
    ]
    if len(chosen) != 1:
        raise SeqkernError(f"{tree.root} holds several problems: {some(problems)}. Give each a folder.")
    files = sorted(chosen[0], key=lambda file: file[1] != "train")
    rows = [row | {"split": split} for file, split in files for row in rows_of(file)]
    listing = tree.listing(rows, classes="the .ts files", splits="the .ts files' names")
    listing.advice = "Its header must say @classLabel true."
    return listing
