import math

import numpy as np
import pandas as pd
import pytest

import seqkern
from seqkern import SeqkernError
from seqkern.core.protocols import Protocol
from seqkern.corpus.duplicates import tie_groups
from seqkern.corpus.splits import caveats, default_protocol, make_folds

PROTOCOLS = [
    Protocol(kind="speaker-folds"),
    Protocol(kind="leave-one-speaker-out"),
    Protocol(kind="random"),
    Protocol(kind="random", test_share=0.3, repeats=4),
    Protocol(kind="given"),
]


def table(n=120, **columns):
    rows = np.arange(n)
    defaults = {"label": (rows % 3).astype(str), "speaker": (rows // 12).astype(str), "split": "", "fold": ""}
    defaults |= {
        "digest": rows.astype(str),
        "file_digest": rows.astype(str),
        "start": np.nan,
        "end": np.nan,
        "item": np.nan,
    }
    return pd.DataFrame(defaults | columns)


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_copies_and_overlaps_never_straddle_a_split(protocol, seed):
    rows = table(fold=(np.arange(120) % 4).astype(str))
    rows.loc[[3, 50], "digest"] = "copy"
    rows.loc[[7, 20, 90], ["file_digest", "start", "end"]] = [["long", 0, 9], ["long", 1, 2], ["long", 8, 12]]
    for train, test in make_folds(rows, protocol.model_copy(update={"seed": seed})):
        assert not set(train) & set(test)
        for tied in ({3, 50}, {7, 20, 90}):
            assert not (tied & set(train) and tied & set(test))


def test_ties_match_comparing_every_pair():
    rng = np.random.default_rng(0)
    start = rng.integers(0, 60, 40).astype(float)
    rows = table(40, file_digest=rng.choice(["a", "b"], 40), start=start, end=start + rng.integers(1, 4, 40))
    file, end = rows["file_digest"].to_numpy(), rows["end"].to_numpy()
    overlap = (file[:, None] == file) & (start[:, None] < end) & (start < end[:, None])
    ties = tie_groups(rows)
    assert ((ties[:, None] == ties) == (np.linalg.matrix_power(overlap.astype(float), 40) > 0)).all()


@pytest.mark.parametrize("protocol", PROTOCOLS[:2], ids=str)
def test_speaker_protocols_test_everyone_once_and_share_no_speaker(protocol):
    rows = table()
    folds = make_folds(rows, protocol)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    assert all(set(rows["speaker"][train]).isdisjoint(rows["speaker"][test]) for train, test in folds)


def test_random_splits_are_stratified_seeded_and_nested_by_training_share():
    rows = table()
    whole, half, quarter = (
        make_folds(rows, PROTOCOLS[3].model_copy(update={"train_share": s})) for s in (1, 0.5, 0.25)
    )
    assert rows["label"][whole[0][1]].value_counts().tolist() == [12, 12, 12]
    assert len({tuple(test) for _, test in whole}) == 4
    assert [len(folds[0][0]) for folds in (whole, half, quarter)] == [84, 42, 21]
    assert set(quarter[2][0]) < set(half[2][0]) < set(whole[2][0])
    assert quarter[2][1].tolist() == whole[2][1].tolist()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, "speaker-folds"),
        ({"speaker": ""}, "random"),
        ({"split": ["train"] * 96 + ["test"] * 24}, "given"),
        ({"split": ["train", "test"] * 60}, "speaker-folds"),
        ({"split": ["train", "test"] * 60, "speaker": ""}, "given"),
    ],
)
def test_the_default_never_puts_a_known_speaker_on_both_sides(columns, expected):
    assert default_protocol(table(**columns)) == expected


def test_caveats_name_their_causes():
    rows = table()
    rows.loc[0, "label"] = "rare"
    by_speaker, at_random = (" ".join(caveats(rows, p, make_folds(rows, p))) for p in PROTOCOLS[1:3])
    assert "rare" in by_speaker
    assert "not a figure for new speakers" not in by_speaker
    assert "not a figure for new speakers" in at_random


def test_a_fold_with_one_class_to_learn_names_the_other():
    rows = table(24, label=["calm"] * 12 + ["cross"] * 12)
    with pytest.raises(SeqkernError, match="class calm"):
        make_folds(rows, PROTOCOLS[1])


@pytest.mark.parametrize(("share", "repeats"), [(0.2, 5), (0.3, 5), (0.2, 10)])
def test_random_splits_take_turns(share, repeats):
    labels = np.repeat(list("abc"), [127, 46, 69])
    corpus = seqkern.make_corpus(list(np.random.default_rng(0).normal(size=(len(labels), 9, 2))), labels)
    folds = make_folds(corpus.table, Protocol(kind="random", test_share=share, repeats=repeats))
    times = np.bincount(np.concatenate([test for _, test in folds]), minlength=len(labels))
    assert set(times) == {math.floor(share * repeats), math.ceil(share * repeats)}
    assert len({test.tobytes() for _, test in folds}) == repeats
