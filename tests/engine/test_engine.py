"""What steps are shown, what they share, and what is kept."""

import matplotlib as mpl
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from toy import METHODS, NEED_AUDIO, strokes, workflow_predictions, write_strokes

import seqkern
from seqkern import SeqkernError, Utterance
from seqkern.classifiers import kernel_sum, score_svm, svm
from seqkern.core.folds import held_out_groups, inner_folds
from seqkern.engine import engine, search


class Witness(seqkern.Chance):
    """Notes the facts that its records came with."""

    seen = {}

    def _fit(self, X, targets):
        self.seen.setdefault("fit", set()).update((record.speaker, record.onset) for record in X)
        super()._fit(X, targets)

    def _scores(self, X):
        self.seen.setdefault("test", set()).update((r.speaker, r.onset, r.tie) for r in X)
        return super()._scores(X)


@pytest.mark.parametrize("steps", [[], [seqkern.FrontEnd()], [seqkern.Standardize(), seqkern.Codebook(2)]])
def test_test_records_come_without_speaker_or_onset(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(Witness, "seen", {})
    X, y, speakers = strokes()
    records = [Utterance(x, speaker=speaker, onset=0.1) for x, speaker in zip(X, speakers, strict=True)]
    # The second run reads the earlier steps' outputs from the store.
    for _ in range(2):
        seqkern.evaluate(records, y, methods=[make_pipeline(*steps, Witness())], out=tmp_path)
    seqkern.train(records, y, method=make_pipeline(*steps, Witness())).predict(records)
    assert Witness.seen == {"fit": {(speaker, 0.1) for speaker in speakers}, "test": {(None, None, None)}}


@pytest.mark.parametrize("name", ["auto", "mean-svm", "string-svm", "score-vector-svm"])
@pytest.mark.parametrize("known", ["speakers", "all but one speaker", "copies"])
def test_every_inner_fold_keeps_speakers_and_copies_together(name, known, monkeypatch):
    X, y, speakers = strokes(counts=(8, 8, 8), n_speakers=8)
    groups = np.tile(np.arange(len(X)), 2) if known == "copies" else speakers.copy()
    if known == "all but one speaker":
        speakers[0] = groups[0] = ""
    calls = []

    def watched(labels, records, n_folds, seed):
        folds = inner_folds(labels, records, n_folds, seed)
        # The first frame is no use after an embedding, so each record's onset carries its row.
        own = groups[[round(record.onset) for record in records]]
        calls.append([set(own[train]) & set(own[test]) for train, test in folds])
        return folds

    def watched_groups(labels, records):
        left_out, own = held_out_groups(labels, records), groups[[round(record.onset) for record in records]]
        calls.append([set(own[left_out == each]) & set(own[left_out != each]) for each in set(left_out)])
        return left_out

    monkeypatch.setattr(kernel_sum, "held_out_groups", watched_groups)
    for module in (svm, score_svm, engine, search):
        monkeypatch.setattr(module, "inner_folds", watched)
    records = [
        Utterance(X[row % len(X)], speaker=None if known == "copies" else speakers[row], onset=row)
        for row in range(len(groups))
    ]
    labels = np.resize(y, len(groups))
    seqkern.train(records, labels, method=name, grid={"class_weight": ["balanced", None]})
    seqkern.make_method(name).fit(records, labels)
    assert len(calls) > 10
    assert all(calls) and not any(shared for call in calls for shared in call)


def test_copies_do_not_raise_the_confidence_in_random_labels():
    rng = np.random.default_rng(0)
    X, y = [rng.normal(size=(30, 3)) for _ in range(80)], rng.integers(2, size=40)
    model = seqkern.train(X[:40] * 4, np.tile(y, 4), method="mean-svm")
    assert model.predict_proba(X[40:]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("name", ["auto", "gmm"])
def test_confidence_is_near_accuracy_on_new_data(name):
    options = {"n_subspaces": 2, "n_components": 4} if name == "auto" else {"n_components": 1}
    model = seqkern.train(*strokes((50, 50, 50), noise=7), method=name, **options)
    X, y, _ = strokes((100, 100, 100), noise=7, seed=1)
    assert 0.7 < model.score(X, y) < 0.97
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.12)


def test_steps_that_methods_share_are_fitted_once_a_fold(monkeypatch):
    fits, fit = [], seqkern.Codebook.fit
    monkeypatch.setattr(seqkern.Codebook, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    seqkern.evaluate(*strokes(), methods=["dhmm", "chance", "string-svm"])
    assert len(fits) == 4 + 2 * 3 * 4, "and once for each of a method's three inner folds"


@pytest.mark.parametrize("name", ["string-svm", "score-vector-svm", "supervector-svm"])
def test_sharded_jobs_give_the_scores_of_one_process(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = seqkern.load_corpus(write_strokes(tmp_path, noise=4))
    corpus.table["fold"] = corpus.table["speaker"]
    expected = seqkern.evaluate(corpus, methods=name).predictions
    sharded = workflow_predictions(corpus, {"method": name}, fold_jobs=3, feature_jobs=2)
    assert sharded["margin"].tolist() == expected["margin"].tolist()
    assert sharded["margin"].max() > 0


def test_a_job_does_only_its_own_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = seqkern.load_corpus(write_strokes(tmp_path))
    corpus.table["fold"] = corpus.table["speaker"]
    monkeypatch.setattr("seqkern.workflow.jobs._read_by", lambda node: [])
    with pytest.raises(SeqkernError, match="results/cache/features/, is missing"):
        workflow_predictions(corpus, {"method": "vq"})


def test_a_users_step_can_come_before_a_codebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clipping.py").write_text(
        "from sklearn.preprocessing import FunctionTransformer\n"
        "def clipped():\n    return FunctionTransformer(lambda X: [x.clip(-9, 9) for x in X])\n"
    )
    corpus = seqkern.load_corpus(write_strokes(tmp_path))
    corpus.table["fold"] = corpus.table["speaker"]
    uses = {"clip": "clipping:clipped", "codebook": "Codebook", "classifier": "StringSVM"}
    predictions = workflow_predictions(
        corpus, {"steps": [{"name": n, "use": use} for n, use in uses.items()]}
    )
    assert (predictions["predicted"] == predictions["label"]).all()


def test_evaluate_leaves_matplotlibs_settings_alone(tmp_path):
    with mpl.rc_context({"font.size": 17}):
        before = dict(mpl.rcParams)
        seqkern.evaluate(*strokes(), methods="vq", out=tmp_path)
        assert dict(mpl.rcParams) == before


@pytest.mark.parametrize("name", [name for name in METHODS if name not in {*NEED_AUDIO, "chance"}])
def test_a_random_state_seeds_any_method_and_can_be_saved(name, tmp_path):
    X, y, _ = strokes(counts=(4, 4), noise=2)
    state = np.random.RandomState(5)
    first, second = (seqkern.make_method(name) for _ in range(2))
    for pipeline in (first, second):
        pipeline.set_params(
            **{key: state for key in pipeline.get_params() if key.endswith("random_state")}
        ).fit(X, y)
    seqkern.save_model(second, tmp_path / "model")
    np.testing.assert_array_equal(
        seqkern.load_model(tmp_path / "model").predict_proba(X), first.predict_proba(X)
    )


def test_a_method_can_be_scored_by_its_probabilities():
    X, y, _ = strokes()
    assert cross_val_score(seqkern.make_method("mean-svm"), X, y, scoring="roc_auc_ovr", cv=2).tolist() == [
        1,
        1,
    ]


class WatchedFolds(GroupKFold):
    sizes = []

    def split(self, X, y, groups):
        self.sizes.append(len(set(groups)))
        return super().split(X, y, groups)


@pytest.mark.parametrize(
    "method",
    [
        GridSearchCV(seqkern.make_method("vq"), {"classifier__n_clusters": [1, 2]}, cv=WatchedFolds(2)),
        make_pipeline(seqkern.SplitAverage(), CalibratedClassifierCV(SVC(), cv=WatchedFolds(2))),
    ],
)
def test_a_scikit_learn_splitter_is_given_the_speakers(method, monkeypatch):
    monkeypatch.setattr(WatchedFolds, "sizes", [])
    assert seqkern.evaluate(*strokes(), methods=[method]).summary["uar"][0] == 100
    assert WatchedFolds.sizes == [3, 2, 2, 2] * 4, "each fold, and its three inner folds"
