"""Manifests whose cells have types say what the same table says as text."""

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

import seqkern

PATHS = [f"{number}.npy" for number in range(4)]


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, path in enumerate(PATHS):
        np.save(path, np.random.default_rng(number).normal(size=(10, 2)))


def test_parquet_keeps_long_ids_and_short_floats():
    ids = [2**53, 2**53 + 1, 2**53 + 2, None]
    doses = np.array([0.1, 0.1, 0.1, 2], np.float32)
    table = pyarrow.table({"path": PATHS, "label": list("abab"), "speaker": ids, "dose": doses})
    pyarrow.parquet.write_table(table, "list.parquet")
    corpus = seqkern.load_corpus("list.parquet", where="dose=0.1")
    assert set(corpus.table["speaker"]) == set(map(str, ids[:3]))


@pytest.mark.parametrize("mark", ",;")
def test_a_sheet_with_whole_lines_in_its_cells_is_split(mark):
    lines = [f"{path}{mark}{label}" for path, label in zip(PATHS, "abab", strict=True)]
    pd.DataFrame({f"path{mark}label": lines}).to_excel("list.xlsx", index=False)
    assert sorted(seqkern.load_corpus("list.xlsx").labels) == list("aabb")
