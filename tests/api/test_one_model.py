"""`evaluate` scores the model that `train` ships, and neither figure gains from duplicates."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from toy import calls, heartbeats

import seqkern
from seqkern.io.label_files import write_labels

QUICK = {"n_subspaces": 2, "n_convolutions": 20}
SCREENING = {"positive": "ill", "sensitivity": 0.9}


def clinic(n_people, seed, shifted=False, speakers=True):
    """Four takes a person. If `shifted`, most have an offset of some size in the channels that say nothing."""
    rng, people = np.random.default_rng(seed), np.repeat(np.arange(n_people), 4)
    severity = rng.uniform(0, 3, n_people)[people].round(2)
    offsets = shifted * rng.choice([0, 0, 1, 1.5, 2, 8], len(people))
    X = [
        rng.normal(size=(rng.integers(20, 30), 3)) + np.array([value + rng.normal(0, 0.7), offset, -offset])
        for value, offset in zip(severity, offsets, strict=True)
    ]
    names = [f"p{seed}-{person}" for person in people]
    return seqkern.make_corpus(
        X,
        np.where(severity > 1.8, "ill", "well"),
        names if speakers else None,
        severity=severity,
        patient=names,
        site=np.arange(len(X)) % 2,
    )


def assert_same(evaluated, scored, columns):
    first, second = (result.predictions[columns].reset_index(drop=True) for result in (evaluated, scored))
    pd.testing.assert_frame_equal(first, second, check_dtype=False, atol=1e-4)
    first, second = (result.summary.select_dtypes("number") for result in (evaluated, scored))
    shared = first.columns.intersection(second.columns).drop("seconds", errors="ignore")
    assert len(shared) >= 7
    pd.testing.assert_frame_equal(first[shared], second[shared], check_dtype=False, atol=0.011, rtol=1e-3)


@pytest.mark.parametrize("per", [None, "patient"])
@pytest.mark.parametrize("method", ["auto", "mean-svm"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "accuracy"},
        SCREENING,
        SCREENING | {"metric": "accuracy"},
        {"regress": "severity"},
        {"seed": 3},
    ],
    ids=str,
)
def test_evaluate_equals_score_of_train(options, method, per):
    assert_one_model(clinic(24, 0), clinic(16, 1, shifted=True), method, per, options)


@pytest.mark.parametrize(
    ("method", "options", "speakers"),
    [
        ("gmm", SCREENING | {"grid": {"n_components": [1, 2]}}, True),
        ("score-vector-svm", SCREENING, True),
        ("split-average-svm", {"regress": "severity"}, True),
        ("chance", SCREENING, True),
        ("chance", {"regress": "severity"}, True),
        ("mean-svm", SCREENING | {"adapt": "site"}, True),
        ("mean-svm", SCREENING, False),
    ],
    ids=str,
)
def test_that_holds_for_other_methods_and_without_speakers(method, options, speakers):
    assert_one_model(
        clinic(24, 0, False, speakers), clinic(16, 1, True, speakers), method, "patient", options
    )


def assert_one_model(known, new, method, per, options):
    options = options | {"settings": QUICK if method == "auto" else None}
    evaluated = seqkern.evaluate(known, test=new, methods=method, per=per, **options)
    model = seqkern.train(known, method=method, **options)
    scored = seqkern.score(model, new, per=per)
    if "regress" in options:
        assert_same(evaluated, scored, ["label", "predicted", "low", "high"])
    else:
        assert_same(evaluated, scored, ["label", "predicted"])
        shipped = seqkern.predict(model, new, per=per)
        np.testing.assert_allclose(
            evaluated.predictions[["ill", "well"]], shipped[["ill", "well"]], atol=1e-4
        )
    if method != "chance":
        assert 0 < model.assess(new).unfamiliar.mean() < 1, "or the data would not test doubt"


@pytest.mark.parametrize("method", ["auto", "split-average-svm"])
def test_a_narrower_band_in_the_test_changes_nothing_in_training(method):
    def hearts(seeds, rate):
        X = [(heartbeats(seed, seed % 2, 2.0, rate), rate) for seed in seeds]
        return seqkern.make_corpus(X, ["ill" if seed % 2 else "well" for seed in seeds])

    known, new = hearts(range(24), 4000), hearts(range(30, 42), 2000)
    options = SCREENING | {"settings": {"n_subspaces": 2} if method == "auto" else None}
    evaluated = seqkern.evaluate(known, test=new, methods=method, **options)
    shipped = seqkern.predict(seqkern.train(known, method=method, **options), new)
    np.testing.assert_allclose(evaluated.predictions["ill"], shipped["ill"], atol=1e-4)
    assert evaluated.predictions["predicted"].tolist() == shipped["label"].tolist()


def annotated(folder, seeds, rate=8000, noise=0.0, shuffled=False):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        (samples, events), rng = calls(seed, rate), np.random.default_rng(seed)
        if shuffled:
            events = [event._replace(label=rng.choice(["a", "b"])) for event in events]
        soundfile.write(folder / f"{seed}.wav", samples + rng.normal(0, noise, len(samples)), rate)
        write_labels(folder / f"{seed}.txt", events, "audacity", 0, 0)
    return folder


@pytest.mark.parametrize(
    ("method", "options"),
    [("auto", {}), ("mean-svm", {"settings": {"n_copies": 2}, "seed": 3}), ("chance", {})],
    ids=str,
)
def test_it_holds_for_events(tmp_path, method, options):
    known, new = annotated(tmp_path / "a", range(3)), annotated(tmp_path / "b", range(5, 8), 6000, 0.15)
    evaluated = seqkern.evaluate(known, test=new, events=True, methods=method, tolerance=0.03, **options)
    scored = seqkern.score(seqkern.train(known, events=True, method=method, **options), new, tolerance=0.03)
    assert_same(evaluated, scored, ["start", "end", "label", "probability", "matched"])
    assert 0 < evaluated.summary["f1"][0] < 100


@pytest.mark.parametrize("method", ["auto", "split-average-svm"])
@pytest.mark.parametrize("regress", [False, True])
def test_random_labels_with_duplicates_score_chance(method, regress):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(25, 8)) + rng.normal(size=8) for _ in range(60)]
    y = rng.normal(size=60) if regress else rng.choice(["a", "b"], 60)
    X, y = X + X + [2 * x for x in X], np.tile(y, 3)
    options = {"regress": regress, "settings": QUICK if method == "auto" else None}
    metric, ceiling = ("ccc", 0.3) if regress else ("uar", 67)
    assert seqkern.evaluate(X, y, methods=method, **options).summary[metric][0] < ceiling
    assert seqkern.train(X, y, method=method, **options).about_["scores"][0][metric] < ceiling


def test_random_events_with_duplicates_score_chance(tmp_path):
    folder = annotated(tmp_path / "twice", range(6), noise=0.02, shuffled=True)
    for file in list(folder.iterdir()):
        shutil.copy(file, file.with_stem(f"again-{file.stem}"))
    assert seqkern.train(folder, events=True).about_["scores"][0]["uar"] < 67
    summary = seqkern.evaluate(folder, events=True, methods="auto", n_folds=2).summary
    assert summary["n_found"][0] > 100
    assert summary["f1"][0] < 67


@pytest.mark.parametrize("profile", [None, "default"])
def test_pools_stay_whole_in_a_second_run_and_in_jobs(tmp_path, profile):
    rng, homes = np.random.default_rng(1), np.repeat(np.arange(12), 6)
    X = [rng.normal(size=(20, 8)) + offset for offset in rng.normal(0, 2, (12, 8))[homes]]
    for row, frames in enumerate(X):
        np.save(tmp_path / f"{row}.npy", frames)
    rows = np.arange(len(X))
    listed = {"path": [f"{row}.npy" for row in rows], "label": homes % 2, "speaker": rows // 2, "home": homes}
    pd.DataFrame(listed).to_csv(manifest := tmp_path / "homes.csv", index=False)
    fresh = seqkern.evaluate(manifest, methods="mean-svm", per="home")
    by_speaker = seqkern.evaluate(manifest, methods="mean-svm", out=tmp_path / "out")
    again = seqkern.evaluate(manifest, methods="mean-svm", per="home", out=tmp_path / "out", profile=profile)
    assert fresh.summary["uar"][0] < 75 < by_speaker.summary["uar"][0]
    pd.testing.assert_frame_equal(again.predictions, fresh.predictions)
    assert any('speaker_column="home"' in note for note in fresh.notes)


def test_a_table_of_targets_is_matched_by_name():
    X = clinic(12, 0).sequences()
    y = pd.DataFrame(np.array([each.data.mean(axis=0)[:2] for each in X]), columns=["a", "b"])
    model = seqkern.train(X, y, method="mean-svm", regress=["b", "a"])
    assert seqkern.score(model, X, y).summary["ccc"].min() > 0.9
    assert np.corrcoef(seqkern.predict(model, X)["a"], y["a"])[0, 1] > 0.9


def test_an_option_for_the_test_data_must_apply_to_that(letters, tmp_path):
    corpus = seqkern.load_corpus(letters)
    for path, label in zip(corpus.table["path"], corpus.labels, strict=True):
        (tmp_path / label).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / label)
    with pytest.raises(seqkern.SeqkernError, match="test_path_column= is for a manifest"):
        seqkern.evaluate(
            letters, test=tmp_path, methods="chance", path_column="path", test_path_column="path"
        )
