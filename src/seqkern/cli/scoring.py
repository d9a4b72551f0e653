"""`seqkern score`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from seqkern.cli.inspecting import read_data, say_notes
from seqkern.cli.predicting import batches, check_suited, open_model
from seqkern.corpora.options import DataOptions
from seqkern.corpora.sheets import write_csv
from seqkern.evaluation.advice import check_columns, listed, without_unknown_labels
from seqkern.evaluation.ranking import break_down
from seqkern.evaluation.results import corpus_title, score_row
from seqkern.methods.model import Model, fingerprints


def score(model_file: Path, data: str, options: DataOptions, *, by: list[str], all_rows: bool) -> None:
    model = open_model(model_file)
    corpus = read_data(data, options)
    check_suited(model, corpus)
    check_columns(corpus.table, by)
    tested = (corpus.table["split"] == "test").to_numpy()
    if tested.any() and not tested.all() and not all_rows:
        corpus = corpus.subset(tested)
        say_notes(
            [f"Only the {len(corpus):,} rows of the test split are scored. --all-rows scores the others too."]
        )
    classes = model.classes_.astype(str)
    kept, notes = without_unknown_labels(corpus.table, classes.tolist())
    corpus = corpus.subset(kept.to_numpy())
    say_notes(notes + _overlap(model, corpus.table))

    predicted = np.concatenate(
        [classes[probabilities.argmax(axis=1)] for _, probabilities in batches(model, corpus)]
    )
    predictions = corpus.table.assign(predicted=predicted, method=model_file.name)
    whole = pd.DataFrame([{"method": model_file.name, "by": "", "value": "all"} | score_row(predictions)])
    scores = pd.concat(
        [whole, break_down(predictions, corpus.table, by)] if by else [whole.drop(columns=["by", "value"])]
    )
    write_csv(
        scores.rename(columns={"method": "model"}).assign(
            corpus=corpus_title(corpus.title, corpus.synthetic)
        ),
        sys.stdout,
    )


def _overlap(model: Model, table: pd.DataFrame) -> list[str]:
    notes = []
    if duplicates := np.isin(fingerprints(table["digest"]), model.heard_["recordings"]).sum():
        notes.append(
            f"{duplicates:,} of {len(table):,} sequences are duplicates of training data, which flatters the score."
        )
    shared = table["speaker"][np.isin(fingerprints(table["speaker"]), model.heard_["speakers"])]
    if len(shared):
        notes.append(f"This is not a figure for new speakers. Shared with training: {listed(shared)}.")
    elif len(model.heard_["speakers"]) == 0 or (table["speaker"] == "").any():
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    return notes
