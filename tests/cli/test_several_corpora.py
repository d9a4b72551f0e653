import numpy as np
import pandas as pd
import pytest

import seqkern

SHIFTS = {"a": 0, "b": 2, "c": 2.2}


@pytest.fixture
def write(tmp_path):
    rng = np.random.default_rng(0)

    def write_corpus(name, labels="ab", form="{label}/spk{speaker}/{take}", order="xy"):
        for speaker, label, take in ((s, y, t) for s in range(3) for y in labels for t in range(2)):
            path = tmp_path / name / f"{form.format(label=label, speaker=speaker, take=take)}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            frames = pd.DataFrame(
                rng.normal((SHIFTS[label], -SHIFTS[label]), size=(15, 2)), columns=list("xy")
            )
            frames[list(order)].to_csv(path, index=False)
        return name

    return write_corpus


def test_several_corpora_keep_their_own_speakers(command, write):
    names = write("north"), write("south", order="yx")
    printed = command("evaluate", *names, "-m", "vq", "--by", "corpus", "--out", "out")
    assert "north/spk0 (4)" in printed.err
    assert pd.read_csv("out/predictions.csv")["speaker"].nunique() == 6
    assert pd.read_csv("out/breakdown.csv")[["value", "uar"]].to_numpy().tolist() == [
        ["north", 100],
        ["south", 100],
    ]
    command("train", *names, "-m", "vq", "--out", "model")
    expected = seqkern.train([seqkern.load_corpus(names[0]), names[1]], method="vq").predict_proba("north")
    np.testing.assert_array_equal(seqkern.load_model("model").predict_proba("north"), expected)


def test_parts_of_one_corpus_share_their_speakers(command, write):
    parts = write("study/train"), write("study/test")
    assert (
        "On both sides: spk0"
        in command("evaluate", parts[0], "--test", parts[1], "-m", "vq", "--out", "out").err
    )
    assert seqkern.evaluate(list(parts), methods="chance").corpus.table["speaker"].nunique() == 3


def test_the_test_has_options_of_its_own_and_only_shared_classes_are_trained(command, write):
    training, testing = (
        write("north", "abc", "{label}-spk{speaker}-{take}"),
        write("south", form="spk{speaker}_{take}_{label}"),
    )
    arguments = [
        "evaluate",
        training,
        "--pattern",
        "{label}-{speaker}-*",
        "--test",
        testing,
        "-m",
        "vq",
        "--out",
        "out",
    ]
    assert "--test-pattern" in command(*arguments, fails=True).error
    printed = command(*arguments, "--test-pattern", "{speaker}_*_{label}").err
    assert "Left out 6 training sequences of classes that the test lacks: c" in printed
    assert "On both sides" not in printed
    assert pd.read_csv("out/summary.csv")["uar"][0] == 100
    arguments[5] = write("east")
    command(*arguments, "--test-pattern", "")
    assert pd.read_csv("out/summary.csv")["n"][0] == 12


def test_a_corpus_without_a_split_is_not_left_out(command, write):
    write("split/train"), write("split/test", form="{label}/spk9{speaker}/{take}")
    assert seqkern.evaluate(["split", write("whole")], methods="chance").summary["n"][0] == 36
