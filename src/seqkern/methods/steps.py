"""A method's steps: built into scikit-learn estimators, and declared as the chain that the engine runs."""

import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from itertools import product
from typing import Any

from sklearn.pipeline import Pipeline

from seqkern.core import registry
from seqkern.core.base import LastStep, SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import texts_in
from seqkern.core.messages import unknown
from seqkern.core.parameters import check_parameters, plain
from seqkern.methods.adapters import adapt
from seqkern.methods.catalogue import DeclaredStep, GivenStep, Grid, Method, Step, module_of


def build_pipeline(steps: list[Step], context: Mapping[str, Any] | None = None) -> Pipeline:
    last = len(steps) - 1
    return Pipeline([(step.name, build_step(step, context, i == last)) for i, step in enumerate(steps)])


def build_step(step: Step, context: Mapping[str, Any] | None = None, classifies: bool = False) -> Any:
    """The step's estimator. It takes from `context` the `sample_rate`, `random_state` and `targets` that it needs."""
    estimator = deepcopy(step.estimator) if isinstance(step, GivenStep) else _construct(step, context or {})
    if isinstance(estimator, SequenceEstimator) and type(estimator).__module__.startswith("seqkern."):
        check_parameters(estimator)
    if classifies and isinstance(estimator, LastStep):
        return estimator
    needs = "predict" if classifies else "transform"
    if not hasattr(estimator, "fit") or not hasattr(estimator, needs):
        raise SeqkernError(f"{step.use} must give an estimator with `fit` and `{needs}`.")
    return adapt(estimator, classifies)


def parameters_of(step: Step) -> Mapping[str, inspect.Parameter]:
    """What can be set on the step by name. An estimator that came as an object is taken as it is."""
    return {} if isinstance(step, GivenStep) else inspect.signature(registry.load(step.use)).parameters


def steps_of(estimator: Any, name: str = "classifier") -> list[Step]:
    """A user's estimator or pipeline as steps: by name and parameters where that loses nothing."""
    if isinstance(estimator, Pipeline):
        used = [(name, step) for name, step in estimator.steps if step not in (None, "passthrough")]
        return [step_of(step, name) for name, step in used]
    return [step_of(estimator, name)]


def step_of(estimator: Any, name: str) -> Step:
    kind = type(estimator)
    findable = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    use = registry.name_of(kind) or (f"{kind.__module__}:{kind.__name__}" if findable else None)
    if use and isinstance(estimator, SequenceEstimator):
        with suppress(TypeError):
            # What is left at its default can still be filled in by the run, as the seed and the metric are.
            defaults, params = inspect.signature(kind).parameters, plain(estimator.get_params(deep=False))
            chosen = {key: value for key, value in params.items() if not _is_default(value, defaults[key])}
            return Step(name=name, use=use).changed(chosen)
    return GivenStep(name=name, use=kind.__name__, estimator=estimator)


def _construct(step: Step, context: Mapping[str, Any]) -> Any:
    factory, accepted = registry.load(step.use), parameters_of(step)
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for name in step.params.keys() - accepted.keys():
            raise SeqkernError(f"Step {step.name!r}: {unknown('parameter', name, accepted)}")
    inherited = {
        name: context[name]
        for name in ("sample_rate", "random_state")
        if name in accepted and context.get(name) is not None
    }
    if "targets" in context and isinstance(factory, type) and issubclass(factory, SequenceEstimator):
        inherited |= {name: find(context["targets"]) for name, find in factory.from_all_targets.items()}
    return factory(**inherited | step.params)


def _is_default(value: Any, parameter: inspect.Parameter) -> bool:
    return parameter.default is not parameter.empty and repr(value) == repr(plain(parameter.default))


def declared_chain(method: Method, for_keys: bool = False, adapt: bool = False) -> list[DeclaredStep]:
    """The checked steps that the engine runs. With `adapt`, the last is wrapped so that it adapts to cohorts.

    A parameter or a value that a step would refuse is refused here, before any work starts.
    """
    *steps, last = _with_search(method, for_keys)
    if not adapt:
        return [*steps, last]
    return [
        *steps,
        enclosing(Step(name=last.step.name, use="Adapted").changed({"step": as_data(last.step)}), [last]),
    ]


def enclosing(outer: Step, inner: list[DeclaredStep]) -> DeclaredStep:
    """A step that runs the `inner` ones, and so depends on all that they do."""
    parts = [*declare([outer]), *inner]
    needs = {
        need: sorted({item for part in parts for item in dict(part)[need]})
        for need in ("modules", "texts", "source_files")
    }
    return DeclaredStep(step=parts[0].step, **needs)


def as_data(step: Step) -> Any:
    """The step as another estimator's parameter, which a model file can hold unless it came as an object."""
    return step if isinstance(step, GivenStep) else step.model_dump(exclude_defaults=True)


def as_step(data: dict[str, Any] | Step) -> Step:
    return data if isinstance(data, Step) else Step(**data)


def _with_search(method: Method, for_keys: bool) -> list[DeclaredStep]:
    """With a grid, the steps from the first that learns or varies become one search."""
    steps = declare(method.steps, for_keys)
    if not method.grid:
        return steps
    first = next(i for i, each in enumerate(steps) if each.step.learns or each.step.name in method.grid)
    searched = method.steps[first:]
    if any(isinstance(step, GivenStep) for step in searched):
        raise SeqkernError("A grid needs named steps. For an estimator object, use GridSearchCV.")
    params = {"steps": list(map(as_data, searched)), "grid": method.grid} | method.search
    tried = [each for chain in candidates(searched, method.grid) for each in declare(chain, for_keys)]
    return [*steps[:first], enclosing(Step(name="search", use="Search").changed(params), tried)]


def declare(steps: list[Step], for_keys: bool = False) -> list[DeclaredStep]:
    """Only `for_keys` are the steps asked for their source files, which may mean a download."""
    estimators = build_pipeline(steps).named_steps
    return [_declare(step, estimators[step.name], for_keys) for step in steps]


def candidates(steps: list[Step], grid: Grid) -> list[list[Step]]:
    """Every combination of the grid's values; later steps vary fastest."""
    choices = []
    for step in steps:
        values = grid.get(step.name, {})
        choices.append(
            [step.changed(dict(zip(values, row, strict=True))) for row in product(*values.values())]
        )
    return [list(chain) for chain in product(*choices)]


def _declare(step: Step, estimator: Any, for_keys: bool) -> DeclaredStep:
    ours = estimator if isinstance(estimator, SequenceEstimator) else SequenceEstimator()
    declarations = {
        "learns": ours.learns if step.learns is None else step.learns,
        "stage": step.stage or ours.stage,
        "after_fit": step.after_fit or list(ours.after_fit),
        "uses_gpu": step.uses_gpu or ours.uses_gpu,
    }
    defaults = {name: parameter.default for name, parameter in parameters_of(step).items()}
    return DeclaredStep(
        step=step.model_copy(update=declarations),
        modules=[] if isinstance(step, GivenStep) else [module_of(step)],
        texts=texts_in(defaults | step.params),
        source_files=ours.source_files() if for_keys else [],
    )
