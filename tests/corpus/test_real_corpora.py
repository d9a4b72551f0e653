"""The published corpora, where SEQKERN_DATA holds them. Nothing is downloaded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from seqkern.corpus.loader import load_corpus
from seqkern.io.folders import data_folder


def supplied(*names):
    folder = data_folder()
    if not (folder and any(path for name in names for path in folder.glob(name))):
        pytest.skip(f"SEQKERN_DATA holds no {names[0]}")
    return folder


def test_emodb():
    supplied("emodb", "emodb.tar*", "emodb.zip")
    corpus = load_corpus("emodb")
    counts = {"anger": 127, "boredom": 81, "neutral": 79, "happiness": 71, "fear": 69, "sadness": 62}
    assert corpus.table.label.value_counts().to_dict() == counts | {"disgust": 46}
    assert (corpus.table.speaker.nunique(), corpus.table.sentence.nunique(), corpus.sample_rate) == (
        10,
        10,
        16_000,
    )


def test_fsdd():
    supplied("fsdd", "fsdd.tar*", "fsdd.zip")
    corpus = load_corpus("fsdd")
    assert corpus.table.split.value_counts().to_dict() == {"train": 2700, "test": 300}
    assert (corpus.table.speaker.nunique(), corpus.sample_rate, corpus.synthetic) == (6, 8000, False)


def test_an4s_letters_agree_with_another_run_of_the_aligner(monkeypatch):
    supplied("an4", "an4.tar*", "an4.zip")
    monkeypatch.setattr("seqkern.datasets.alignment._align_all", None)  # the package has their times
    table = load_corpus("an4-eset").table
    counts = {"B": 135, "C": 88, "D": 115, "E": 287, "G": 131, "P": 113, "T": 235, "V": 75, "Z": 48}
    assert table.label.value_counts().to_dict() == counts

    other = pd.read_csv(supplied("an4_letters.csv") / "an4_letters.csv")
    other = other[other.label.isin(counts)].assign(stem=lambda rows: [Path(path).stem for path in rows.path])
    other = other.sort_values(["stem", "start"]).reset_index()
    assert other[["label", "speaker"]].to_numpy().tolist() == table[["label", "speaker"]].to_numpy().tolist()
    for column, widening in {"start": -0.03, "end": 0.02, "vowel_onset": 0}.items():
        assert np.mean(np.abs(table[column] - widening - other[column]) < 0.025) > 0.93
