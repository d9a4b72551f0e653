"""Short names, as methods and model files use them, to the estimators that they stand for.

seqkern's own names are those that `__init__.pyi` exports. Other packages add theirs with `register`, or with an
entry point in the group `seqkern.estimators`. Nothing is imported before it is used.
"""

import ast
import importlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import unknown

ENTRY_POINT_GROUP = "seqkern.estimators"

Class = TypeVar("Class", bound=type)

_registered: dict[str, type] = {}


def register(estimator: Class) -> Class:
    """Make a class of your own known by its name, so that methods can use it and model files can hold it.

    A model file stores the name, the parameters and the attributes that end in an underscore, and never code.
    So the class must be registered again, by importing its module, before such a model is loaded. A package
    can do that on installation instead, with an entry point in the group ``seqkern.estimators``.

    Parameters
    ----------
    estimator : class
        A subclass of `BaseFrontEnd`, or another scikit-learn estimator.

    Returns
    -------
    class
        The same class, so that this works as a decorator.

    Examples
    --------
    >>> @seqkern.register
    ... class Loudness(seqkern.BaseFrontEnd):
    ...     def analyse(self, samples, sample_rate):
    ...         return np.abs(samples[::160, None])
    >>> seqkern.make_method("gmm", features="Loudness")[0]
    Loudness()
    """
    if estimator.__name__ in exports():
        raise SeqkernError(f"seqkern has a {estimator.__name__} of its own. Give your class another name.")
    _registered[estimator.__name__] = estimator
    return estimator


@cache
def exports() -> dict[str, str]:
    """The package's public names, each with its module."""
    stub = ast.parse((Path(__file__).parents[1] / "__init__.pyi").read_bytes())
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def locate(name: str) -> str | None:
    """`module:Class` for a short name, or None if nothing goes by it."""
    if name in exports():
        return f"{exports()[name]}:{name}"
    if name in _registered:
        return f"{_registered[name].__module__}:{name}"
    return _entry_points().get(name)


def load(use: str) -> Any:
    """What a short name, or `module:attribute`, stands for."""
    if use in _registered:
        return _registered[use]
    path = use if ":" in use else locate(use)
    if path is None:
        classes = (name for name in [*exports(), *_registered, *_entry_points()] if name[0].isupper())
        raise SeqkernError(unknown("estimator", use, sorted(classes)))
    module, _, attribute = path.partition(":")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise SeqkernError(f"Can't load {use}: {error}.") from error


def name_of(kind: Any) -> str | None:
    """The short name of exactly this class, if it has one."""
    name = getattr(kind, "__name__", "")
    return name if isinstance(kind, type) and locate(name) and load(name) is kind else None


def search_working_folder() -> None:
    """Let `module:attribute` find the user's own modules, as `python -m` would."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))


def import_plugins(modules: Iterable[str]) -> None:
    """Import the user's modules, so that the classes which they register are known."""
    for module in modules:
        search_working_folder()
        load(f"{module.removesuffix('.py')}:__name__")


@cache
def _entry_points() -> dict[str, str]:
    return {entry.name: entry.value for entry in metadata.entry_points(group=ENTRY_POINT_GROUP)}
