"""Steps to scikit-learn estimators, and back."""

import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from sklearn.pipeline import Pipeline

from seqkern.core import registry
from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import unknown
from seqkern.core.parameters import check_parameters, plain
from seqkern.methods.catalogue import GivenStep, Step
from seqkern.methods.foreign import adapt


def build_pipeline(steps: list[Step], context: Mapping[str, Any] | None = None) -> Pipeline:
    last = len(steps) - 1
    return Pipeline([(step.name, build_step(step, context, i == last)) for i, step in enumerate(steps)])


def build_step(step: Step, context: Mapping[str, Any] | None = None, classifies: bool = False) -> Any:
    """The step's estimator. It takes from `context` (sample rate, seed) what it has a parameter for."""
    estimator = deepcopy(step.estimator) if isinstance(step, GivenStep) else _construct(step, context or {})
    if isinstance(estimator, SequenceEstimator) and type(estimator).__module__.startswith("seqkern."):
        check_parameters(estimator)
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
    inherited = {name: value for name, value in context.items() if name in accepted and value is not None}
    return factory(**inherited | step.params)


def _is_default(value: Any, parameter: inspect.Parameter) -> bool:
    return parameter.default is not parameter.empty and repr(value) == repr(plain(parameter.default))
