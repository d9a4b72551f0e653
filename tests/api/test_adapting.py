"""`adapt`, on synthetic speakers who each shift every class by as much as the classes differ."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import seqkern
from seqkern import SeqkernError


def speakers(count, seed, each=24):
    rng, y = np.random.default_rng(seed), np.tile(np.arange(each) % 3, count)
    names = np.repeat([f"s{seed}-{index}" for index in range(count)], each)
    shifts = np.repeat(rng.normal(0, 0.7, (count, 3)), each, axis=0)
    return [centre + rng.normal(0, 1, (20, 3)) for centre in np.eye(3)[y] + shifts], y, names


@pytest.fixture(scope="module")
def models():
    return [
        seqkern.train(*speakers(15, 0), method="split-average-svm", n_parts=1, adapt=a)
        for a in (None, "speaker")
    ]


def test_it_helps_and_says_so(models):
    X, y, names = speakers(10, 1)
    plain, adapted = (seqkern.score(model, X, y, names) for model in models)
    assert adapted.summary["uar"][0] > plain.summary["uar"][0] + 15
    assert "Adapted by speaker" in " ".join(adapted.notes)


def test_one_clip_gets_the_plain_answer_and_one_class_is_not_harmed(models):
    X, y, names = speakers(30, 1)
    plain = models[0].predict(X)
    assert (
        models[1].predict(X).tolist() == models[1].predict(X, groups=range(len(X))).tolist() == plain.tolist()
    )
    by_class = models[1].predict(X, groups=np.char.add(names, y.astype(str)))
    assert np.mean(by_class == y) >= np.mean(plain == y) - 0.02


@pytest.mark.parametrize("method", ["gmm", "auto"])
def test_evaluate_suggests_it_and_marks_its_results(method):
    settings = {"n_components": 1} | ({"views": ["statistics"]} if method == "auto" else {})
    plain, adapted = (
        seqkern.evaluate(*speakers(8, 0), methods=[method, "chance"], settings=settings, adapt=a)
        for a in (None, "speaker")
    )
    assert 'adapt="speaker" may do better' in " ".join(plain.notes)
    assert set(adapted.summary["protocol"]) == {"5 folds by speaker, adapted by speaker"}
    assert adapted.summary["uar"][0] > plain.summary["uar"][0] + 10


def test_test_labels_and_other_speakers_have_no_say():
    X, y, names = speakers(4, 1)
    others = X[:24] + [x + 5 for x in X[24:]]
    scores = [
        seqkern.evaluate(*speakers(8, 0), test=test, methods="mean-svm", adapt="speaker")
        .scores["mean-svm"]
        .scores[:24]
        for test in [(X, y, names), (others, np.roll(y, 1), names)]
    ]
    np.testing.assert_allclose(*scores, atol=1e-4)


def test_it_is_refused_where_the_label_belongs_to_the_speaker():
    X, _, names = speakers(6, 0)
    for fit in (seqkern.train, seqkern.evaluate):
        with pytest.raises(SeqkernError, match="nearly every speaker has sequences of one class"):
            fit(X, names < "s0-3", names, adapt="speaker")
        with pytest.raises(SeqkernError, match="no values in a column site"):
            fit(*speakers(6, 0), adapt="site")


def test_the_command_reads_the_column_from_the_manifest(command, models, monkeypatch):
    monkeypatch.setattr("seqkern.tasks.clips._BATCH_SEQUENCES", 10)
    X, _, names = speakers(3, 1)
    order = np.random.default_rng(0).permutation(len(X))
    for row in order:
        np.save(f"{row}.npy", X[row])
    Path("new.csv").write_text("path,speaker\n" + "".join(f"{row}.npy,{names[row]}\n" for row in order))
    seqkern.save_model(models[1], "model")
    printed = command("predict", "model", "new.csv")
    expected = models[1].predict_proba(X, groups=names)[order]
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed.out)).iloc[:, 2:], expected, atol=1e-4)
    assert "Adapted by speaker" in printed.err
    assert "each is classified alone" in command("predict", "model", "0.npy").err
