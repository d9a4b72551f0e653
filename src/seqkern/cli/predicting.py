"""`seqkern predict`."""

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from seqkern.cli.inspecting import say, say_notes
from seqkern.corpora.corpus import Corpus
from seqkern.corpora.loading import is_single_file, load_corpus, load_files
from seqkern.corpora.options import DataOptions
from seqkern.corpora.sheets import write_csv
from seqkern.errors import SeqkernError
from seqkern.methods.model import Model, load_model
from seqkern.sequences import Array

# A batch ends at whichever comes first, so that memory doesn't grow with the number of files.
_BATCH_SEQUENCES = 500
_BATCH_FRAMES = 200_000
_FRAMES_A_SECOND = 100


def predict(model_file: Path, data: list[str], options: DataOptions, *, as_json: bool) -> None:
    model = open_model(model_file)
    options = options.model_copy(update={"labelled": False})
    corpora = []
    for single, run in groupby(data, is_single_file):
        arguments = list(run)
        corpora += (
            [load_files(arguments, options)] if single else [load_corpus(a, options) for a in arguments]
        )
    for corpus in corpora:
        say(corpus.describe())
        check_suited(model, corpus)
    places = [name for name in ("start", "end", "item") if any(c.table[name].notna().any() for c in corpora)]
    if {"start", "end"} & set(places):
        places = ["start", "end", *(["item"] if "item" in places else [])]
    typed = {Path(argument).resolve(): Path(argument) for argument in data if Path(argument).exists()}
    classes = [str(label) for label in model.classes_]
    first = True
    for corpus in corpora:
        for table, probabilities in batches(model, corpus):
            rows = table[places].astype({"item": "Int64"} if "item" in places else {})
            rows.insert(0, "path", [_as_typed(Path(path), typed) for path in table["path"]])
            rows.insert(1, "label", model.classes_[probabilities.argmax(axis=1)])
            shares = pd.DataFrame(probabilities.round(8), rows.index, classes)
            _print_json(rows, shares, first) if as_json else _print_csv(rows, shares, first)
            first = False
    if as_json:
        print("\n]")


def open_model(path: Path) -> Model:
    model = load_model(path)
    if not isinstance(model, Model):
        raise SeqkernError(
            f"{path} holds a bare estimator. Commands need a model from `seqkern train` or `seqkern.train`."
        )
    return model


def check_suited(model: Model, corpus: Corpus) -> None:
    if (model.sample_rate is None) != (corpus.sample_rate is None):
        trained, given = ("ready-made frames", "audio")[:: 1 if model.sample_rate is None else -1]
        raise SeqkernError(f"The model was trained on {trained}, but {corpus.title} holds {given}.")
    if model.sample_rate and (narrow := (corpus.table["sample_rate"] < model.sample_rate).sum()):
        say_notes([f"{narrow:,} recordings lack part of the model's band, at {model.sample_rate:,} Hz."])


def batches(model: Model, corpus: Corpus) -> Iterator[tuple[pd.DataFrame, Array]]:
    """Rows of the corpus, with their class probabilities."""
    frames = corpus.table["duration"].to_numpy() * (_FRAMES_A_SECOND if corpus.sample_rate else 1)
    cost = np.maximum(frames / _BATCH_FRAMES, 1 / _BATCH_SEQUENCES)
    for rows in np.split(np.arange(len(corpus)), np.flatnonzero(np.diff(cost.cumsum() // 1)) + 1):
        try:
            yield corpus.table.iloc[rows], model.predict_proba(corpus.utterances(rows))
        except SeqkernError as error:
            raise SeqkernError(
                f"{corpus.title}, from {corpus.table['name'].iloc[rows[0]]} on: {error}"
            ) from None


def _as_typed(path: Path, typed: dict[Path, Path]) -> str:
    """The path as the user would recognise it: under the argument that led to it."""
    root = next((folder for folder in (path, *path.parents) if folder in typed), None)
    return str(typed[root] / path.relative_to(root) if root else path)


def _print_csv(rows: pd.DataFrame, shares: pd.DataFrame, first: bool) -> None:
    distinct = shares.rename(columns={name: f"{name} (probability)" for name in rows})
    write_csv(rows.join(distinct), sys.stdout, header=first)


def _print_json(rows: pd.DataFrame, shares: pd.DataFrame, first: bool) -> None:
    pairs = zip(json.loads(rows.to_json(orient="records")), shares.to_dict("records"), strict=True)
    lines = [json.dumps(row | {"probabilities": share}, ensure_ascii=False) for row, share in pairs]
    print("[\n" if first else ",\n", ",\n".join(lines), sep="", end="")
