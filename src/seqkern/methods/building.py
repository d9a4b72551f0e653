"""Steps to scikit-learn estimators."""

import importlib
import inspect
from collections.abc import Mapping
from itertools import product
from typing import Any

from sklearn.pipeline import Pipeline

from seqkern.errors import SeqkernError
from seqkern.estimators import SequenceEstimator
from seqkern.methods.catalogue import Grid, Method, Step, find_method, unknown
from seqkern.methods.foreign import adapt
from seqkern.parameters import check_parameters
from seqkern.sequences import Sequences


def make_method(name: str, **params: Any) -> Pipeline:
    """A method as an unfitted `Pipeline`, for waveforms, frames or `Utterance` records.

    A parameter is `step__name`, or just `name`, which goes to every step that takes it:
    `make_method("gmm", n_components=8, sample_rate=8000)`.
    """
    method = find_method(name)
    return build_pipeline(method.changed(address(method, params)).chain())


def build_pipeline(steps: list[Step], context: Mapping[str, Any] | None = None) -> Pipeline:
    last = len(steps) - 1
    return Pipeline([(step.name, build_step(step, context, i == last)) for i, step in enumerate(steps)])


def build_step(step: Step, context: Mapping[str, Any] | None = None, classifies: bool = False) -> Any:
    """The step's estimator. It takes from `context` (sample rate, seed) what it has a parameter for."""
    factory = _import(step.use)
    accepted = parameter_names(step)
    open_ended = inspect.getfullargspec(factory).varkw is not None
    for name in step.params:
        if name not in accepted and not open_ended:
            raise SeqkernError(f"Step {step.name!r}: {unknown('parameter', name, accepted)}")
    inherited = {
        name: value for name, value in (context or {}).items() if name in accepted and value is not None
    }
    estimator = factory(**inherited | step.params)
    if isinstance(estimator, SequenceEstimator) and step.use.startswith("seqkern."):
        check_parameters(estimator)
    if not hasattr(estimator, "fit") or not hasattr(estimator, "predict" if classifies else "transform"):
        needs = "predict" if classifies else "transform"
        raise SeqkernError(f"{step.use} must give an estimator with `fit` and `{needs}`.")
    return adapt(estimator, classifies)


def run_stateless(steps: list[Step], X: Sequences, context: Mapping[str, Any]) -> Sequences:
    """`X` through steps that learn nothing. They see no label."""
    for step in steps:
        X = build_step(step, context).fit_transform(X)
    return X


def parameter_names(step: Step) -> list[str]:
    return list(inspect.signature(_import(step.use)).parameters)


def address(method: Method, params: Mapping[str, Any]) -> dict[str, Any]:
    """Sort `step__name`, `step.name` and bare parameter names by step."""
    by_step: dict[str, Any] = {}
    for key, value in params.items():
        step_name, _, name = key.replace("__", ".").rpartition(".")
        takers = [step_name] if step_name else [s.name for s in method.steps if name in parameter_names(s)]
        if not takers:
            known = [f"{step.name}.{name}" for step in method.steps for name in parameter_names(step)]
            raise SeqkernError(unknown("parameter", name, known))
        for taker in takers:
            by_step.setdefault(taker, {})[name] = value
    return by_step


def candidates(steps: list[Step], grid: Grid) -> list[list[Step]]:
    """Every combination of the grid's values; later steps vary fastest, so neighbours share their start."""
    choices = []
    for step in steps:
        values = grid.get(step.name, {})
        choices.append(
            [step.changed(dict(zip(values, row, strict=True))) for row in product(*values.values())]
        )
    return [list(chain) for chain in product(*choices)]


def check_method(method: Method) -> None:
    """Refuse a parameter or a value that a step would refuse, before any work starts."""
    for steps in [*candidates(method.steps, method.grid), method.chain()]:
        build_pipeline(steps)


def _import(name: str) -> Any:
    module, _, attribute = name.partition(":")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise SeqkernError(f"Can't load {name}: {error}.") from error
