"""A method as the chain of steps that the engine runs, each with what its estimator declares."""

from itertools import product
from typing import Any

from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import texts_in
from seqkern.methods.building import build_pipeline, parameters_of
from seqkern.methods.catalogue import DeclaredStep, GivenStep, Grid, Method, Step, module_of


def declared_chain(method: Method, for_keys: bool = False, adapt: bool = False) -> list[DeclaredStep]:
    """The checked steps that the engine runs. With `adapt`, the last is wrapped so that it adapts to cohorts.

    A parameter or a value that a step would refuse is refused here, before any work starts.
    """
    *steps, last = _with_search(method, for_keys)
    if not adapt:
        return [*steps, last]
    inner = last.step if isinstance(last.step, GivenStep) else last.step.model_dump(exclude_defaults=True)
    [wrapper] = declare([Step(name=last.step.name, use="Adapted").changed({"step": inner})])
    return [*steps, last.model_copy(update={"step": wrapper.step, "modules": wrapper.modules + last.modules})]


def _with_search(method: Method, for_keys: bool) -> list[DeclaredStep]:
    """With a grid, the steps from the first that learns or varies become one search."""
    steps = declare(method.steps, for_keys)
    if not method.grid:
        return steps
    first = next(i for i, each in enumerate(steps) if each.step.learns or each.step.name in method.grid)
    searched = method.steps[first:]
    if any(isinstance(step, GivenStep) for step in searched):
        raise SeqkernError("A grid needs named steps. For an estimator object, use GridSearchCV.")
    params = {"steps": [step.model_dump(exclude_defaults=True) for step in searched], "grid": method.grid}
    [search] = declare([Step(name="search", use="Search").changed(params | method.search)])
    parts = [
        search,
        *(each for chain in candidates(searched, method.grid) for each in declare(chain, for_keys)),
    ]
    needs = {
        need: sorted({item for part in parts for item in getattr(part, need)})
        for need in ("modules", "texts", "source_files")
    }
    return [*steps[:first], DeclaredStep(step=search.step, **needs)]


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
