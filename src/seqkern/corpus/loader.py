"""From whatever DATA names to a `Corpus`."""

import os
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Framing, Utterance
from seqkern.corpus.corpus import Corpus, table_of_rows
from seqkern.corpus.duplicates import with_copies_tied
from seqkern.corpus.joins import join
from seqkern.corpus.listing import Listing, Tree, is_hidden, settle_problems, walk
from seqkern.corpus.options import DEFAULTS, DataOptions, data_options, honouring, record_applied
from seqkern.corpus.readers import described_folders, frame_sets, kaldi
from seqkern.corpus.readers.class_folders import read_folders
from seqkern.corpus.readers.described_folders import described
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.corpus.roles import fill_from_paths, name_rows, settle_roles
from seqkern.corpus.validation import absent_columns, corpus_rate, remarks, scan
from seqkern.datasets.an4 import AN4
from seqkern.datasets.demo import DEMOS, read_demo
from seqkern.datasets.emodb import EMODB
from seqkern.datasets.fsdd import FSDD
from seqkern.datasets.isolet import ISOLET
from seqkern.datasets.published import Published, differences, find_copy, read_verified
from seqkern.io import limits
from seqkern.io.archives import ARCHIVE_SUFFIX, unpacked
from seqkern.io.folders import common_folder
from seqkern.io.series import mended, picked
from seqkern.io.tables.columns import is_dataframe
from seqkern.io.tables.frames import table_of_dataframe
from seqkern.io.tables.lists import is_manifest
from seqkern.io.tables.names import TABLE_SUFFIXES, suffix_of
from seqkern.io.ucr import is_series_file

PUBLISHED = {corpus.name: corpus for corpus in (EMODB, AN4, FSDD, ISOLET)}
CORPUS_NAMES = (*PUBLISHED, *DEMOS)
_UNREAD_SHEETS = (".xls", ".ods", ".numbers")


def load_corpus(data: Any, options: DataOptions | None = None, **reading: Any) -> Corpus:
    """Read and check labelled data, as every command does.

    Parameters
    ----------
    data : str, path or DataFrame
        A known corpus's name, a folder, an archive, a manifest, a long table or one file. A name means the known
        corpus even where a folder is called the same: write ``./emodb`` for the folder.
    options : DataOptions, optional
        Reading options as one record. Unlike the keywords, these are passed over where they don't apply.
    **reading
        The commands' reading options under the same words, such as `pattern` or `label_column`. Those that can
        be repeated, such as `where` and `ignore_column`, take a list. ``--map`` is `relabel`, a dict.
        ``labelled=False`` accepts sequences without labels. An option that does nothing for this kind of data is
        refused.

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
    with honouring(reading):
        return _load(data, data_options(options, reading))


def _load(data: Any, options: DataOptions) -> Corpus:
    if is_dataframe(data):
        return _load_dataframe(data, options)
    if isinstance(data, str) and data in CORPUS_NAMES:
        listing = list_known(data, options)
        apply_options(listing, options)
        if data in DEMOS:  # The others were scanned to verify them.
            scan(listing, options)
        return corpus_of(data, listing, options)
    if folder := folder_at(path := existing(data)):
        return _load_folder(folder, folder if path.is_dir() else path, options)
    if is_single_file(path, options):
        return load_files([path], options)
    return _load_listing(path.stem, read_manifest(path, options), options)


def load_files(paths: Iterable[str | Path], options: DataOptions = DEFAULTS) -> Corpus:
    """Files of audio or frames as one corpus, in the order given."""
    first, *others = paths
    return _load_listing(
        "files" if others else Path(first).stem, list_files([first, *others], options), options
    )


def list_files(paths: Iterable[str | Path], options: DataOptions) -> Listing:
    files = [_absolute(path) for path in paths]
    rows = [row for file in files for row in frame_sets.rows_of(file, options)]
    root = Path(common_folder([Path.cwd(), *files])) if options.pattern else Path.cwd()
    origins = {"classes": f"the {suffix_of(files[0])} file"} if is_series_file(files[0]) else {}
    listing = Listing("Files" if files[1:] else files[0].name, root, rows, origins)
    listing.advice = "Give a folder with a subfolder for each class, a manifest, or a --pattern with {label}."
    if suffix_of(files[0]) in TABLE_SUFFIXES:
        listing.advice = f"{frame_sets.ADVICE} In a manifest, name the files' column with --path-column."
    return listing


def load_each(data: Iterable[str | Path], options: DataOptions) -> list[Corpus]:
    """A corpus for each folder or manifest, and one for each run of single files."""
    corpora = []
    for single, run in groupby(data, lambda path: is_single_file(path, options)):
        paths = list(run)
        corpora += [load_files(paths, options)] if single else [load_corpus(path, options) for path in paths]
    return corpora


def is_single_file(path: str | Path, options: DataOptions = DEFAULTS) -> bool:
    """Whether `path` is a file that `load_files` takes, and not a folder, an archive or a manifest."""
    path = Path(path)
    if not os.path.isfile(path) or ARCHIVE_SUFFIX.search(path.name):  # noqa: PTH113
        return False
    if suffix_of(path) not in TABLE_SUFFIXES or is_series_file(path):
        return suffix_of(path) not in _UNREAD_SHEETS
    return not options.path_column and not is_manifest(path, bool(options.id_column))


def _absolute(path: str | Path) -> Path:
    """A link to a file keeps its own name, which may be what says its format or its label."""
    path = Path(path)
    return path.parent.resolve() / path.name


def existing(data: str | Path) -> Path:
    if not str(data) or not os.path.exists(data):  # noqa: PTH110  (Path.exists raises on a name too long)
        raise SeqkernError(f"{data}: no such file or folder, and not a corpus ({', '.join(CORPUS_NAMES)}).")
    if Path(data).suffix.lower() in _UNREAD_SHEETS:
        raise SeqkernError(f"{data}: save the sheet as CSV or .xlsx, and give that file.")
    if not os.access(data, os.R_OK):
        raise SeqkernError(f"{data}: permission to read it is denied.")
    return _absolute(data)


def unwrapped(contents: Path) -> Path:
    """The folder that was packed, where an archive holds one and nothing else."""
    entries = [entry for entry in contents.iterdir() if not is_hidden(entry.name)]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else contents


def folder_at(path: Path) -> Path | None:
    """The folder itself, or what an archive holds. None for any other file."""
    if path.is_dir():
        return path.resolve()
    return unwrapped(unpacked(path)) if ARCHIVE_SUFFIX.search(path.name) else None


def list_known(name: str, options: DataOptions) -> Listing:
    if name in DEMOS:
        return read_demo(name)
    corpus = PUBLISHED[name]
    copy = existing(Path(options.isolet).expanduser()) if corpus is ISOLET and options.isolet else None
    return read_verified(corpus, copy or find_copy(corpus), options)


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
        listing = list_tree(tree, options)
    listing.title = source.name
    listing.sources.append(str(source))
    return _load_listing(name, listing, options)


def list_tree(tree: Tree, options: DataOptions, through_sheets: bool = True) -> Listing:
    if frame_sets.recognises(tree):
        return frame_sets.read_problem(tree, options)
    if described_folders.recognises(tree):
        return described_folders.read_speech_commands(tree, options)
    listing = read_folders(tree, options)
    if options.pattern or options.folders_are_classes:
        return listing
    if long_tables := frame_sets.read_long_tables(tree, options):
        return long_tables
    return described(tree, listing, options) if through_sheets else listing


def _load_dataframe(frame: Any, options: DataOptions) -> Corpus:
    rows = frame_sets.table_rows(table_of_dataframe(frame), options)
    if not rows:
        raise SeqkernError(
            "One DataFrame must be a long table, with a column that tells its sequences apart: name it with "
            "id_column=. Otherwise, X is a list of sequences."
        )
    listing = Listing("The DataFrame", Path.cwd(), [row | {"path": ""} for row in rows])
    listing.advice = "Name the column that holds them with label_column=."
    corpus = corpus_of("memory", _scanned(listing, options), options)
    frames = [mended(picked(row["_series"], corpus.columns))[0] for row in listing.rows]
    corpus.records = [
        Utterance(values, kind="frames", framing=Framing(columns=corpus.columns)) for values in frames
    ]
    return with_copies_tied(corpus)


def _load_copy(corpus: Published, listing: Listing, source: Path, options: DataOptions) -> Corpus:
    """A folder in a known layout. It goes by the corpus's name only if it holds the published recordings."""
    name_rows(listing)
    scan(listing, options)
    name, listing.title = corpus.name, corpus.title
    if faults := differences(corpus, listing):
        name, listing.title = ARCHIVE_SUFFIX.sub("", source.name), source.name
        listing.notes.append(f"Laid out like {corpus.title}, but not the published corpus: {faults}")
    listing.sources.append(str(source))
    apply_options(listing, options)
    copy = corpus_of(name, listing, options)
    return with_copies_tied(copy) if faults else copy


def _load_listing(name: str, listing: Listing, options: DataOptions) -> Corpus:
    corpus = corpus_of(name, _scanned(listing, options), options)
    return with_copies_tied(corpus) if options.find_copies else corpus


def _scanned(listing: Listing, options: DataOptions) -> Listing:
    if len(listing.rows) > limits.MAX_ROWS:
        raise SeqkernError(f"{listing.title} has more than the limit of {limits.MAX_ROWS:,} sequences.")
    apply_options(listing, options)
    scan(listing, options)
    return listing


def apply_options(listing: Listing, options: DataOptions, any_split: bool = False) -> None:
    """Settle the rows' columns, and select among them. With `any_split`, a split may have any name."""
    name_rows(listing)
    from_paths = fill_from_paths(listing, options.pattern) if options.pattern else []
    listing.applied |= options.given("pattern")
    if listing.rows:
        for table in options.join:
            join(listing, Path(table).expanduser(), options)
        settle_roles(listing, options, from_paths, any_split)


def corpus_of(name: str, listing: Listing, options: DataOptions) -> Corpus:
    settle_problems(listing, options.skip_unusable)
    record_applied(listing.applied | options.given("skip_unusable"))
    rows = listing.rows
    return Corpus(
        name=name,
        title=listing.title,
        synthetic=listing.synthetic,
        table=table_of_rows(rows),
        sample_rate=corpus_rate(rows),
        n_features=rows[0]["_n_features"] or None,
        origins=listing.origins,
        notes=listing.notes
        + absent_columns(listing, options)
        + remarks(rows, of_classes=not options.numbers),
        sources=sorted(set(listing.sources) - {""}),
        columns=listing.features,
    )
