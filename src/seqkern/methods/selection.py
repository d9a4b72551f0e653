"""The methods that a caller asks for, with their settings, grids and metric applied."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from sklearn.base import is_regressor

from seqkern.core import registry
from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import unknown
from seqkern.core.parameters import plain
from seqkern.core.schema import Strict, validate
from seqkern.methods.catalogue import GivenStep, Method, Step, find_method, module_of
from seqkern.methods.steps import build_step, parameters_of, step_of, steps_of

_COUNTERPARTS = {
    "KernelSumSVM": "KernelSumRidge",
    "SVM": "KernelSumRidge",
    "ScoreVectorSVM": "KernelSumRidge",
    "Chance": "MeanValue",
}


class MethodsFile(Strict):
    methods: dict[str, Method]


def choose_methods(
    asked: Any,
    default: Sequence[str],
    *,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    recipe: Callable[[Method], Method] = lambda method: method,
) -> dict[str, Method]:
    """The methods by name, as plain steps. Each is made to suit the task by `recipe`, and then gets its settings."""
    registry.search_working_folder()
    own = (
        validate(MethodsFile, parse_yaml(Path(config).read_bytes(), config), str(config)).methods
        if config
        else {}
    )
    methods = {name: _find(method, own) for name, method in _named(asked, list(own) or default).items()}
    for name, method in methods.items():
        with blaming(name):
            methods[name] = recipe(method)
    for change, values in [(configure, settings), (_search, grid)]:
        for target, value in (values or {}).items():
            methods |= _apply(change, target, value, methods)
    return methods


def configure(method: Method, key: str, value: Any) -> Method:
    """The method with one parameter set. A `key` that is a step's name puts another estimator in its place."""
    if key not in (step.name for step in method.steps):
        with suppress(TypeError):
            value = plain(value)
        return method.changed(_address(method, key, value))
    if value is None:
        return method.changed({key: None})
    if isinstance(value, str):
        return method.replaced(validate(Step, {"name": key, "use": value}, f"The step {key}"))
    return method.replaced(step_of(value, key))


def parse_yaml(text: str | bytes, source: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise SeqkernError(f"{source} can't be read as YAML: {error}") from None


def _named(asked: Any, default: Sequence[str]) -> Mapping[str, Any]:
    if isinstance(asked, Mapping):
        return asked
    named = {}
    for method in asked or default if asked is None or isinstance(asked, list | tuple) else [asked]:
        name, _, base = (
            method.rpartition("=") if isinstance(method, str) else (type(method).__name__, "", method)
        )
        named[name or base] = base
    return named


def _find(method: Any, own: Mapping[str, Method]) -> Method:
    return find_method(method, own) if isinstance(method, str) else Method(steps=steps_of(method))


def _search(method: Method, key: str, values: Any) -> Method:
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
        raise SeqkernError("A grid needs a list of values.")
    return method.searching(_address(method, key, plain(values)))


def _address(method: Method, key: str, value: Any) -> dict[str, Any]:
    """`value` under each step that `step__name`, `step.name` or a bare parameter name means."""
    step_name, _, name = key.replace("__", ".").rpartition(".")
    takers = [step_name] if step_name else [step.name for step in method.steps if name in parameters_of(step)]
    if not takers or any(isinstance(step, GivenStep) and step.name == step_name for step in method.steps):
        known = [f"{step.name}.{name}" for step in method.steps for name in parameters_of(step)]
        raise SeqkernError(unknown("parameter", name, known))
    return {taker: {name: value} for taker in takers}


def _apply(
    change: Callable[[Method, str, Any], Method], target: str, value: Any, methods: dict[str, Method]
) -> dict[str, Method]:
    """The methods that one `[NAME:]KEY` changes."""
    name, _, key = target.rpartition(":")
    if name and name not in methods:
        raise SeqkernError(f"{target}: {unknown('method', name, methods)}")
    changed, problems = {}, []
    for each in [name] if name else methods:
        try:
            changed[each] = change(methods[each], key, value)
        except SeqkernError as error:
            problems.append(str(error))
    if not changed:
        raise SeqkernError(f"{target}: {problems[0]}")
    return changed


def for_accuracy(method: Method) -> Method:
    """The method with every sequence counting the same, in its classifier's penalty and in its tuning."""
    last = method.steps[-1]
    settable = (
        parameters_of(last).keys() - last.params.keys() if module_of(last).startswith("seqkern.") else ()
    )
    wanted: dict[str, Any] = {"class_weight": None, "metric": "accuracy"}
    tuned = method.changed({last.name: {key: value for key, value in wanted.items() if key in settable}})
    return tuned.model_copy(update={"search": {"metric": "accuracy"} | method.search})


def for_numbers(method: Method) -> Method:
    """The method with a regressor in place of its classifier, which keeps the settings that mean the same."""
    last = method.steps[-1]
    if regresses(method):
        return method
    if last.use not in _COUNTERPARTS:
        raise SeqkernError(
            "It can't predict numbers. `auto` and `encoder` can, and so can each method with an SVM on a vector."
        )
    step = Step(name=last.name, use=_COUNTERPARTS[last.use])
    settings = {
        name: parameter.default for name, parameter in parameters_of(last).items() if name == "standardize"
    }
    kept = {name: value for name, value in (settings | last.params).items() if name in parameters_of(step)}
    return method.replaced(step.changed({name: value for name, value in kept.items() if name != "C"}))


def regresses(method: Method) -> bool:
    return bool(is_regressor(build_step(method.steps[-1], classifies=True)))
