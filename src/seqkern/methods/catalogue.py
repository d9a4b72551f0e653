"""A method's name to its steps. Nothing here imports NumPy, so the Snakefile can read it."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import yaml
from pydantic import BeforeValidator, Field, JsonValue, model_validator

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import unknown
from seqkern.core.schema import Strict

DEFAULT_METHOD = "auto"


def with_exponents(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, list):
        return [with_exponents(item) for item in value]
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?[eE][-+]?\d+", value)
        else value
    )


Value: TypeAlias = Annotated[JsonValue, BeforeValidator(with_exponents)]
# A step's name to the parameters that change, or to None, which leaves the step out.
Changes: TypeAlias = dict[str, dict[str, Value] | None]
# A step's name to the values to try for each parameter.
Grid: TypeAlias = dict[str, dict[str, Annotated[list[Value], Field(min_length=1)]]]


class Step(Strict):
    """One estimator of a method.

    Attributes:
        use: A registered name, `module:Class`, or `module:function` for a function that returns an estimator.
        learns, stage, after_fit, uses_gpu: In place of what the estimator declares; see `SequenceEstimator`.
    """

    name: str
    use: str = Field(pattern=r"^([\w.]+:)?\w+$")
    params: dict[str, Value] = {}
    learns: bool | Literal["columns"] | None = None
    stage: Literal["features", "codebook", "embed"] | None = None
    after_fit: list[str] = []
    uses_gpu: bool = False

    def changed(self, params: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"params": {**self.params, **params}})


class GivenStep(Step):
    """An estimator that was handed over as an object. No key can describe it, so its results are never stored."""

    estimator: Any


class DeclaredStep(Strict):
    """A step with its estimator's declarations filled in, and with what its results depend on.

    Attributes:
        modules: Those whose code it runs.
        texts: Its settings that may name files.
        source_files: The files that it says it reads.
    """

    step: Step
    modules: list[str]
    texts: list[str]
    source_files: list[str]


class Method(Strict):
    """Steps, or another `method`'s name, with `params` to change, a `grid`, and how to `search` it."""

    summary: str = ""
    method: str | None = None
    steps: list[Step] = []
    params: Changes = {}
    grid: Grid = {}
    search: dict[str, Value] = {}

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.steps) == bool(self.method):
            raise ValueError("give either `steps` or `method`")
        if len({step.name for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have one name")
        return self

    def changed(self, changes: Changes) -> "Method":
        """This method with other parameters. A parameter that is given a value is no longer searched."""
        self._check_names(changes)
        kept = [step for step in self.steps if changes.get(step.name, {}) is not None]
        grid = {
            name: {key: values for key, values in choices.items() if key not in (changes.get(name) or {})}
            for name, choices in self.grid.items()
            if changes.get(name, {}) is not None
        }
        return Method(
            summary=self.summary,
            steps=[step.changed(changes.get(step.name) or {}) for step in kept],
            grid={name: choices for name, choices in grid.items() if choices},
            search=self.search,
        )

    def replaced(self, step: Step) -> "Method":
        """This method with `step` in place of the one of that name."""
        steps = [step if old.name == step.name else old for old in self.steps]
        grid = {name: choices for name, choices in self.grid.items() if name != step.name}
        return self.model_copy(update={"steps": steps, "grid": grid})

    def searching(self, grid: Grid) -> "Method":
        self._check_names(grid)
        merged = {name: self.grid.get(name, {}) | grid.get(name, {}) for name in self.grid | grid}
        return self.model_copy(update={"grid": merged})

    def _check_names(self, by_step: Mapping[str, Any]) -> None:
        names = [step.name for step in self.steps]
        for name in by_step:
            if name not in names:
                raise SeqkernError(unknown("step", name, names))


@cache
def built_in() -> dict[str, Method]:
    methods: dict[str, Method] = {}
    for path in sorted(Path(__file__).parent.glob("*.yaml")):
        entries = yaml.safe_load(path.read_text(encoding="utf-8"))
        methods |= {name: Method(**entry) for name, entry in entries.items()}
    return methods


def find_method(name: str, own: Mapping[str, Method] | None = None) -> Method:
    """The method of that name, as plain steps. `module:factory` is that estimator on cached frames.

    One of the user's `own` methods may build on a built-in one of the same name.
    """
    others = dict(own or {})
    method = others.pop(name, None) or built_in().get(name)
    if method is None:
        if ":" not in name:
            raise SeqkernError(unknown("method", name, built_in() | others))
        return Method(steps=[built_in()["gmm"].steps[0], Step(name="classifier", use=name)])
    base = find_method(method.method, others) if method.method else Method(steps=method.steps)
    resolved = base.changed(method.params).searching(method.grid)
    update = {"summary": method.summary or base.summary, "search": base.search | method.search}
    return resolved.model_copy(update=update)


def module_of(step: Step) -> str:
    """Where the step's code is, found without importing it."""
    return (registry.locate(step.use) or step.use).partition(":")[0]


def settings_of(method: Method) -> dict[str, Any]:
    """Each step's class and settings, and any grid, as plain data."""
    steps = {step.name: {"use": step.use, **step.params} for step in method.steps}
    return json.loads(json.dumps(steps | ({"grid": method.grid} if method.grid else {}), default=repr))
