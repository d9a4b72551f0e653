"""Reading DATA and saying what it holds, which every command does first."""

import sys
from pathlib import Path

from seqkern.corpora.corpus import Corpus
from seqkern.corpora.loading import load_corpus
from seqkern.corpora.options import DataOptions
from seqkern.corpora.sheets import write_csv
from seqkern.errors import SeqkernError


def say(text: str) -> None:
    """Summaries and progress go to standard error; standard output is for results."""
    print(text, file=sys.stderr, flush=True)


def say_notes(notes: list[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def read_data(data: str, options: DataOptions) -> Corpus:
    corpus = load_corpus(data, options)
    say(corpus.describe())
    return corpus


def inspect(data: str, options: DataOptions, out: Path | None) -> None:
    if out and out.exists():
        raise SeqkernError(f"{out} exists, and may hold your edits. Remove it, or choose another name.")
    corpus = read_data(data, options.model_copy(update={"labelled": False}))
    write_csv(corpus.manifest(out and out.parent), out or sys.stdout)
