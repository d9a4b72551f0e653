"""From whatever DATA names to a `Corpus`."""

import os
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.columns import apply_options
from seqkern.data.corpus import Corpus, table_of_rows
from seqkern.data.datasets.an4 import AN4
from seqkern.data.datasets.demo import DEMOS, read_demo
from seqkern.data.datasets.emodb import EMODB
from seqkern.data.datasets.fsdd import FSDD
from seqkern.data.datasets.isolet import ISOLET
from seqkern.data.datasets.published import Published, differences, find_copy, read_verified
from seqkern.data.layouts import kaldi, uea
from seqkern.data.layouts.class_folders import read_folders
from seqkern.data.layouts.manifest import read_manifest
from seqkern.data.listing import Listing, is_hidden, walk
from seqkern.data.options import DataOptions, data_options
from seqkern.data.remarks import remarks
from seqkern.data.scanning import scan
from seqkern.io import audio, limits
from seqkern.io.archives import ARCHIVE_SUFFIX, unpacked
from seqkern.io.frame_files import is_numeric
from seqkern.io.ts_files import is_ts

PUBLISHED = {corpus.name: corpus for corpus in (EMODB, AN4, FSDD, ISOLET)}
CORPUS_NAMES = (*PUBLISHED, *DEMOS)
_MOST_PROBLEMS_SHOWN = 1000
_DEFAULTS = DataOptions()


def load_corpus(data: str | Path, options: DataOptions | None = None, **reading: Any) -> Corpus:
    """Read and check labelled data, as every command does.

    Parameters
    ----------
    data : str or path
        A known corpus's name, a folder, an archive, a manifest or one file. A name means the known corpus even
        where a folder is called the same: write ``./emodb`` for the folder.
    options : DataOptions, optional
        The reading options as one record.
    **reading
        The commands' reading options: `pattern`, `label_column`, `speaker_column`, `audio_root`, `relabel` (a dict
        of old to new labels), `where` (a list of conditions), `skip_unusable` and `folders_are_classes`.
        ``labelled=False`` accepts sequences without labels.

    Returns
    -------
    Corpus
        Pass it to `evaluate`, `train`, `predict` or `score`.

    Examples
    --------
    >>> corpus = seqkern.load_corpus("demo-letters", where=["label=B,D"])
    >>> len(corpus), corpus.sample_rate
    (60, 16000)
    """
    options = data_options(options, reading)
    if isinstance(data, str) and data in PUBLISHED:
        return _load_published(PUBLISHED[data], options)
    if isinstance(data, str) and data in DEMOS:
        return _load_listing(data, read_demo(data), options)
    path = _existing(data)
    if path.is_dir():
        return _load_folder(path.resolve(), path.resolve(), options)
    if ARCHIVE_SUFFIX.search(path.name):
        return _load_folder(_unwrapped(unpacked(path)), path, options)
    if is_single_file(path):
        return load_files([path], options)
    return _load_listing(path.stem, read_manifest(path, options), options)


def load_files(paths: Iterable[str | Path], options: DataOptions = _DEFAULTS) -> Corpus:
    """Files of audio or frames as one corpus, in the order given."""
    files = [_absolute(path) for path in paths]
    rows = [row for file in files for row in (uea.rows_of(file) if is_ts(file) else [{"path": str(file)}])]
    name, title = (files[0].stem, files[0].name) if len(files) == 1 else ("files", "Files")
    root = Path(os.path.commonpath([Path.cwd(), *files])) if options.pattern else Path.cwd()
    listing = Listing(title, root, rows, {"classes": "the .ts file"} if any(map(is_ts, files)) else {})
    listing.advice = "Give a folder with a subfolder for each class, a manifest, or a --pattern with {label}."
    return _load_listing(name, listing, options)


def load_each(data: Iterable[str | Path], options: DataOptions) -> list[Corpus]:
    """A corpus for each folder or manifest, and one for each run of single files."""
    corpora = []
    for single, run in groupby(data, is_single_file):
        paths = list(run)
        corpora += [load_files(paths, options)] if single else [load_corpus(path, options) for path in paths]
    return corpora


def is_single_file(path: str | Path) -> bool:
    """Whether `path` is a file that `load_files` takes, and not a folder, an archive or a manifest."""
    path = Path(path)
    if not path.is_file() or ARCHIVE_SUFFIX.search(path.name):
        return False
    if path.suffix.lower() != ".csv":
        return path.suffix.lower() not in (".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line for line in (file.readline(2**20), file.readline(2**20)) if line.strip()]
    return bool(lines) and is_numeric(lines[-1])


def _absolute(path: str | Path) -> Path:
    """A link to a file keeps its own name, which may be what says its format or its label."""
    path = Path(path)
    return path.parent.resolve() / path.name


def _existing(data: str | Path) -> Path:
    if not str(data) or not os.path.exists(data):  # noqa: PTH110  (Path.exists raises on a name too long)
        raise SeqkernError(f"{data}: no such file or folder, and not a corpus ({', '.join(CORPUS_NAMES)}).")
    if Path(data).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise SeqkernError(f"{data}: save the sheet as CSV, and give that file.")
    if not os.access(data, os.R_OK):
        raise SeqkernError(f"{data}: permission to read it is denied.")
    return _absolute(data)


def _unwrapped(contents: Path) -> Path:
    """The folder that was packed, where an archive holds one and nothing else."""
    entries = [entry for entry in contents.iterdir() if not is_hidden(entry.name)]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else contents


def _load_published(corpus: Published, options: DataOptions) -> Corpus:
    copy = _existing(Path(options.isolet).expanduser()) if corpus is ISOLET and options.isolet else None
    listing = read_verified(corpus, copy or find_copy(corpus))
    apply_options(listing, options)
    return _corpus(corpus.name, listing, options)


def _load_folder(folder: Path, source: Path, options: DataOptions) -> Corpus:
    name = ARCHIVE_SUFFIX.sub("", source.name)
    if kaldi.data_folders(folder):
        listing = kaldi.read_kaldi(folder, options)
    else:
        tree = walk(folder)
        if not options.pattern and not options.folders_are_classes:
            for corpus in PUBLISHED.values():
                if corpus.recognises(tree):
                    return _load_copy(corpus, corpus.read(tree), source, options)
        listing = uea.read_problem(tree) if uea.recognises(tree) else read_folders(tree, options)
    listing.title = source.name
    listing.sources.append(str(source))
    return _load_listing(name, listing, options)


def _load_copy(corpus: Published, listing: Listing, source: Path, options: DataOptions) -> Corpus:
    """A folder in a known layout. It goes by the corpus's name only if it holds the published recordings."""
    scan(listing)
    name, listing.title = corpus.name, corpus.title
    if faults := differences(corpus, listing):
        name, listing.title = ARCHIVE_SUFFIX.sub("", source.name), source.name
        listing.notes.append(f"Laid out like {corpus.title}, but not the published corpus: {faults}")
    listing.sources.append(str(source))
    apply_options(listing, options)
    return _corpus(name, listing, options)


def _load_listing(name: str, listing: Listing, options: DataOptions) -> Corpus:
    if len(listing.rows) > limits.MAX_ROWS:
        raise SeqkernError(f"{listing.title} has more than the limit of {limits.MAX_ROWS:,} sequences.")
    apply_options(listing, options)
    scan(listing)
    return _corpus(name, listing, options)


def _corpus(name: str, listing: Listing, options: DataOptions) -> Corpus:
    _settle_problems(listing, options)
    rows = listing.rows
    return Corpus(
        name=name,
        title=listing.title,
        synthetic=listing.synthetic,
        table=table_of_rows(rows),
        sample_rate=audio.analysis_rate(min(row["sample_rate"] for row in rows)) or None,
        n_features=rows[0]["_n_features"] or None,
        origins=listing.origins,
        notes=listing.notes + remarks(rows),
        sources=sorted(set(listing.sources)),
    )


def _settle_problems(listing: Listing, options: DataOptions) -> None:
    problems, total = listing.problems, len(listing.problems) + len(listing.rows)
    if total == 0:
        raise SeqkernError(f"{listing.title} holds no sequences.")
    if not problems:
        return
    lines = some(problems, _MOST_PROBLEMS_SHOWN, "\n  ").encode(errors="backslashreplace").decode()
    if listing.rows and options.skip_unusable:
        listing.notes.append(f"Skipped {len(problems):,} of {total:,} as unusable:\n  {lines}")
        return
    if listing.rows:
        advice = "\nMend them, or pass --skip-unusable to go on without them."
    elif all(problem.endswith(": missing.") for problem in problems):
        advice = (
            f"\nPaths were taken from {listing.root}. A manifest's can start elsewhere with --audio-root."
        )
    else:
        advice = ""
    raise SeqkernError(f"{listing.title}: {len(problems):,} of {total:,} can't be used:\n  {lines}{advice}")
