"""The public docstrings: every example runs, and every parameter is described."""

import doctest
import inspect
import re

import numpy as np
import pytest

import seqkern


def own_methods(kind):
    """The public methods and properties that seqkern defines on a class or its bases."""
    names = (name for name in dir(kind) if not name.startswith("_") and not name.endswith("_request"))
    members = {name: inspect.getattr_static(kind, name) for name in names}
    functions = {
        name: getattr(member, "fget", getattr(member, "func", member)) for name, member in members.items()
    }
    ours = (
        name for name, f in functions.items() if inspect.isfunction(f) and f.__module__.startswith("seqkern")
    )
    return {f"{kind.__name__}.{name}": getattr(kind, name) for name in ours}


PUBLIC = {name: getattr(seqkern, name) for name in seqkern.__all__}
METHODS = {
    name: m for kind in PUBLIC.values() if isinstance(kind, type) for name, m in own_methods(kind).items()
}


def described(docstring):
    """The names under `Parameters` that have a sentence below them."""
    section = re.search(r"^Parameters\n-+\n(.*?)(?=\n\n\w+\n---|\Z)", docstring, re.S | re.M)
    heads = re.findall(r"^([\w*, ]+?)(?: : .*)?\n    \S", section[1] if section else "", re.M)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def example_names():
    """What the examples may use, as docs/sphinx/api.rst lists it."""
    rng = np.random.default_rng(0)
    y = np.tile(["up", "down"], 12)
    X = [rng.normal(1 if label == "up" else -1, 0.3, (rng.integers(20, 40), 2)).cumsum(axis=0) for label in y]
    tone = np.sin(2 * np.pi * 220 * np.arange(8000) / 16000)
    speakers = np.repeat(["ann", "bo", "cy", "di"], 6)
    return {
        "seqkern": seqkern,
        "np": np,
        "X": X,
        "y": y,
        "speakers": speakers,
        "tone": tone,
        "__name__": "example",
    }


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_every_parameter_is_described(name):
    thing = (PUBLIC | METHODS)[name]
    docstring = inspect.getdoc(thing)
    assert docstring
    if callable(thing) and thing is not seqkern.SeqkernError:
        assert described(docstring) == inspect.signature(thing).parameters.keys() - {"self"}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_prints_what_it_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, example_names(), name, None, 0)
    results = doctest.DocTestRunner().run(example)
    assert results.attempted > 0
    assert results.failed == 0


def test_signatures_are_readable():
    signatures = [
        str(inspect.signature(thing)) for thing in PUBLIC.values() if thing is not seqkern.SeqkernError
    ]
    assert [text for text in signatures if "FieldInfo" in text or "Annotated[" in text] == []
