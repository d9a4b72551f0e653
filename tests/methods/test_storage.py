import contextlib
import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC
from toy import ROOT, estimators, stored_answers, strokes

import seqkern
from seqkern import SeqkernError
from seqkern.io import container

FIXTURES = sorted((ROOT / "tests/fixtures").glob("format-*/*.seqkern"))
OLD = ROOT / "tests/fixtures/format-1/gmm.seqkern"
VERSION = f'"version": {container.FORMAT_VERSION}'
fuzz = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    X, y, speakers = strokes()
    path = tmp_path_factory.mktemp("model") / "model.seqkern"
    seqkern.save_model(seqkern.train(X, y, speakers, method="gmm", n_components=2), path)
    return path


def with_tree(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == "content.json" else old.read(name))
    return target


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_still_gives_its_answers(path):
    expected = container.load(path.with_suffix(".answers"))
    answers = stored_answers(seqkern.load_model(path), expected["call"], expected["X"])
    if isinstance(answers, dict):
        assert answers.items() >= expected["answers"].items()
    else:
        np.testing.assert_allclose(answers, expected["answers"], rtol=1e-3, atol=5e-3)


def test_every_stored_kind_has_a_fixture():
    trees = "".join(zipfile.ZipFile(path).read("content.json").decode() for path in FIXTURES)
    assert [name for name in estimators() if f'"estimator": ["{name}"' not in trees] == []


def test_a_newer_format_is_named(saved, tmp_path):
    newer = with_tree(saved, tmp_path / "newer", lambda tree: tree.replace(VERSION, '"version": 99'))
    with pytest.raises(SeqkernError, match=r"newer.*Upgrade"):
        seqkern.load_model(newer)


def test_loading_imports_no_module_that_the_file_names(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    renamed = with_tree(OLD, tmp_path / "a", lambda tree: tree.replace("seqkern.classifiers.gmm", "planted"))
    assert seqkern.load_model(renamed).predict(strokes()[0][:1]) == "c00"
    for name in ("planted:X", "evaluate"):
        with pytest.raises(SeqkernError, match="doesn't know"):
            seqkern.load_model(
                with_tree(OLD, tmp_path / "b", lambda tree, n=name: tree.replace('["Model"', f'["{n}"'))
            )
    assert "planted" not in sys.modules


def test_any_edit_to_a_new_model_is_refused(saved, tmp_path):
    for old, new in [('"usual_size": ', '"usual_size": 1'), (VERSION, '"version": 1')]:
        with pytest.raises(SeqkernError, match=r"edited|damaged"):
            seqkern.load_model(
                with_tree(saved, tmp_path / "a", lambda tree, o=old, n=new: tree.replace(o, n))
            )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"temperature_": ', '"temperature_": -'),
        ('"temperature_": ', '"temperature_": null, "x_": '),
        ('"means_"', '"other_"'),
        ('"classes_": {"array": 0}', '"classes_": {"array": 2}'),
        ('"n_heaviest": null', '"n_heaviest": "two"'),
        ('"pipeline_"', '"other_"'),
    ],
)
def test_an_edited_format_1_model_is_named_without_a_traceback(command, old, new):
    assert old in zipfile.ZipFile(OLD).read("content.json").decode()
    with_tree(OLD, "edited", lambda tree: tree.replace(old, new))
    np.save("x.npy", strokes()[0][0])
    assert "edited" in command("predict", "edited", "x.npy", fails=True).error


@pytest.mark.parametrize(
    ("name", "part", "attribute", "change"),
    [
        ("auto", lambda steps: steps[1].fishers_["fisher"][1], "columns_", lambda columns: columns + 6),
        ("auto", lambda steps: steps[1].fishers_["fisher"][1], "lags_", lambda lags: lags[:, :-1]),
        ("auto", lambda steps: steps[1].fishers_["fisher"][1], "variances_", lambda each: each[..., :1]),
        ("dhmm", lambda steps: steps[-1].models_[0], "startprob_", lambda start: start[:-1]),
        ("dhmm", lambda steps: steps[-1].models_[0], "transmat_", lambda moves: moves[:-1]),
        ("string-svm", lambda steps: steps[-1], "support_", lambda rows: rows[:, :-1]),
    ],
)
def test_no_compiled_loop_reads_past_an_edited_array(name, part, attribute, change):
    model = seqkern.load_model(OLD.with_stem(name))
    edited = part(model.pipeline_)
    setattr(edited, attribute, change(getattr(edited, attribute)))
    with pytest.raises(SeqkernError, match="was edited"):
        model.predict(container.load(OLD.with_name(f"{name}.answers"))["X"])


@pytest.mark.parametrize("name", ["gmm", "search", "multiple-varying-shift-svm"])
def test_a_format_1_model_can_be_saved_and_fitted_again(name, tmp_path):
    X = container.load(OLD.with_name(f"{name}.answers"))["X"]
    model = seqkern.load_model(OLD.with_stem(name))
    seqkern.save_model(model, tmp_path / "again")
    np.testing.assert_array_equal(
        seqkern.load_model(tmp_path / "again").predict_proba(X), model.predict_proba(X)
    )
    assert model.fit(X, ["first", "second"]).predict(X).tolist() == ["first", "second"]


CAPPED = """
import resource, sys
from pathlib import Path
from seqkern.io import container
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 30_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
container.load(Path(sys.argv[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
@pytest.mark.parametrize(("member", "size"), [("0.npy", 9 * 2**30), ("content.json", 65 * 2**20)])
def test_a_model_past_the_limit_is_refused_within_a_memory_cap(saved, tmp_path, member, size):
    with zipfile.ZipFile(shutil.copy(saved, tmp_path), "a") as archive:
        archive.getinfo(member).file_size = size
        archive.writestr("so that the directory is written again", "")
    loading = subprocess.run([sys.executable, "-c", CAPPED, archive.filename], capture_output=True, text=True)
    assert "past the limit" in loading.stderr.splitlines()[-1]


def test_a_step_that_works_through_an_adapter_is_not_saved_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    seqkern.register(SVC)
    method = seqkern.make_method("mean-svm").set_params(classifier=SVC()).fit(*strokes()[:2])
    with pytest.raises(SeqkernError, match="can't be saved"):
        seqkern.save_model(method, tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(saved, tmp_path):
    target = tmp_path / "model"
    target.write_bytes(saved.read_bytes())
    with pytest.raises(SeqkernError, match="SVC can't be saved"):
        seqkern.save_model(SVC(), target)
    with pytest.raises(ValueError, match="pickle"):
        container.save([np.zeros(3), np.array([object()])], target)
    assert target.read_bytes() == saved.read_bytes()
    assert list(tmp_path.iterdir()) == [target]


@fuzz
@given(st.data())
def test_damaged_bytes_give_our_error_or_the_same_model(saved, data):
    content = bytearray(saved.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place : place + data.draw(st.sampled_from([1, 8, len(content)]))] = data.draw(
        st.binary(max_size=8)
    )
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content)
    X = strokes()[0][::12]
    try:
        model = seqkern.load_model(damaged)
    except SeqkernError as error:
        assert str(damaged) in str(error)
    else:
        np.testing.assert_array_equal(model.predict_proba(X), seqkern.load_model(saved).predict_proba(X))


@fuzz
@given(st.data())
def test_an_edited_tree_gives_our_error_or_an_estimator(saved, data):
    values = st.recursive(
        st.none() | st.integers() | st.text(max_size=5),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(st.sampled_from(["array", "dict", "sparse", "estimator"]), inner)
        ),
        max_leaves=4,
    )

    def edit(node):
        if not isinstance(node, dict | list) or not node or data.draw(st.integers(0, 7)) == 0:
            return data.draw(values)
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        node[key] = edit(node[key])
        return node

    edited = with_tree(OLD, saved.with_name("edited"), lambda tree: json.dumps(edit(json.loads(tree))))
    with contextlib.suppress(SeqkernError):
        model = seqkern.load_model(edited)
        assert container.can_store(model)
        if hasattr(model, "temperature_"):
            np.testing.assert_allclose(model.predict_proba(strokes()[0][:1]).sum(), 1)
