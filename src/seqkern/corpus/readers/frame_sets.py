"""Files that hold many sequences: UCR and UEA problems, and long tables."""

from pathlib import Path

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some
from seqkern.corpus.listing import SPLITS, Listing, Tree
from seqkern.corpus.options import DataOptions
from seqkern.corpus.roles import own_column
from seqkern.io.rows import SEQUENCE_ID, Row
from seqkern.io.tables.frames import Table, read_table
from seqkern.io.tables.long_tables import split_table
from seqkern.io.tables.names import (
    ARRAY_SUFFIXES,
    FRAME_TABLE_SUFFIXES,
    TABLE_SUFFIXES,
    column_key,
    suffix_of,
)
from seqkern.io.ucr import is_series_file, read_cases

# The archives give each problem in several formats. The first that is there is read.
_FORMATS = (".ts", ".tsv", ".arff", ".txt")
ADVICE = "In a table of many sequences, name the columns with --id-column and --label-column."


def rows_of(path: Path, options: DataOptions) -> list[Row]:
    """A row for each sequence in a file of any kind."""
    if is_series_file(path):
        return [
            {"path": str(path), "item": item, "label": case.label}
            | ({"target": case.label, "_is_number": True} if case.is_number else {})
            for item, case in enumerate(read_cases(path))
        ]
    if suffix_of(path) not in TABLE_SUFFIXES:
        return [{"path": str(path)}]
    try:
        table = read_table(path, options.decimal)
    except SeqkernError:
        return [{"path": str(path)}]  # It is listed with the other unusable files.
    with blaming(str(path)):
        rows = table_rows(table, options)
    return [{"path": str(path)} | {k: v for k, v in row.items() if k != "_series"} for row in rows or [{}]]


def table_rows(table: Table, options: DataOptions) -> list[Row]:
    """A row for each sequence of a long table, with its frames as `_series`. Empty if it is no such table."""
    if not (long := split_table(table, options.id_column)):
        return []
    ignored = set(map(column_key, options.ignore_column))
    names = {
        name: own_column(key) for name in long.facts[0] if (key := column_key(name).strip("_")) not in ignored
    }
    return [
        {column: facts[name] for name, column in names.items()}
        | {"item": item, SEQUENCE_ID: own_id, "_series": series}
        for item, (series, own_id, facts) in enumerate(zip(*long, strict=True))
    ]


def recognises(tree: Tree) -> bool:
    return not tree.audio and any(map(is_series_file, tree.files))


def read_problem(tree: Tree, options: DataOptions) -> Listing:
    """The archive keeps variants of a problem beside it, so the files named after the folder come first."""
    problems: dict[str, list[tuple[Path, str]]] = {}
    for file in filter(is_series_file, tree.files):
        problem, split = _problem_and_split(file)
        problems.setdefault(problem, []).append((file, split))
    chosen = [
        files for name, files in problems.items() if len(problems) == 1 or name == files[0][0].parent.name
    ]
    if len(chosen) != 1:
        raise SeqkernError(f"{tree.root} holds several problems: {some(problems)}. Give each a folder.")
    suffix = min((suffix_of(file) for file, _ in chosen[0]), key=_FORMATS.index)
    files = sorted(
        (pair for pair in chosen[0] if suffix_of(pair[0]) == suffix), key=lambda pair: pair[1] != "train"
    )
    rows = [row | {"split": split} for file, split in files for row in rows_of(file, options)]
    listing = tree.listing(rows, classes=f"the {suffix} files", splits=f"the {suffix} files' names")
    listing.advice = (
        "Its header must say @classLabel true." if suffix == ".ts" else "It needs a class attribute."
    )
    return listing


def read_long_tables(tree: Tree, options: DataOptions) -> Listing | None:
    """A folder that holds only one long table, or one for each split."""
    tables = [file for file in tree.files if suffix_of(file) in FRAME_TABLE_SUFFIXES | ARRAY_SUFFIXES]
    splits = [_problem_and_split(file)[1] for file in tables]
    if (
        tree.audio
        or not tables
        or any(file.parent != tree.root for file in tables)
        or (len(tables) > 1 and not all(splits))
    ):
        return None
    rows = [
        {"split": split} | row
        for file, split in zip(tables, splits, strict=True)
        for row in rows_of(file, options)
    ]
    listing = tree.listing(rows)
    listing.advice = ADVICE
    return listing if all("item" in row for row in rows) else None


def _problem_and_split(file: Path) -> tuple[str, str]:
    problem, _, ending = file.stem.rpartition("_")
    return (problem, SPLITS[ending.lower()]) if ending.lower() in SPLITS else (file.stem, "")
