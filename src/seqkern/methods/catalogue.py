"""A method's name to its steps. Nothing here imports NumPy, so the Snakefile can read it."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from seqkern.errors import SeqkernError

DEFAULT_METHOD = "auto"
# What `evaluate` shows when no method is named.
DEFAULT_COMPARISON = [DEFAULT_METHOD, "gmm", "mean-svm", "chance"]
SEARCH = "seqkern.methods.search:Search"


def _with_exponents(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, list):
        return [_with_exponents(item) for item in value]
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?[eE][-+]?\d+", value)
        else value
    )


Value: TypeAlias = Annotated[JsonValue, BeforeValidator(_with_exponents)]
# A step's name to the parameters that change, or to None, which leaves the step out.
Changes: TypeAlias = dict[str, dict[str, Value] | None]
# A step's name to the values to try for each parameter.
Grid: TypeAlias = dict[str, dict[str, Annotated[list[Value], Field(min_length=1)]]]


class Strict(BaseModel):
    """A record that refuses a key it doesn't know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Step(Strict):
    """One estimator of a method.

    Attributes:
        use: `module:Class`, or `module:function` for a function that returns an estimator.
        learns: Whether it must see the training fold only. "columns" marks a step whose output has one
            column for each training sequence, so that it can run once and be cut to each fold.
        stage: The workflow rule that runs it and stores its output. Without one it runs with the next step.
        after_fit: Parameters that only `transform` reads, so that one codebook serves all their values.
    """

    name: str
    use: str = Field(pattern=r"^[\w.]+:\w+$")
    params: dict[str, Value] = {}
    learns: bool | Literal["columns"] = True
    stage: Literal["features", "codebook", "embed"] | None = None
    after_fit: list[str] = []

    def changed(self, params: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"params": {**self.params, **params}})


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

    def searching(self, grid: Grid) -> "Method":
        self._check_names(grid)
        merged = {name: self.grid.get(name, {}) | grid.get(name, {}) for name in self.grid | grid}
        return self.model_copy(update={"grid": merged})

    def chain(self) -> list[Step]:
        """The steps to run. With a grid, those from the first that learns or varies become one search."""
        if not self.grid:
            return self.steps
        first = next(i for i, step in enumerate(self.steps) if step.learns or step.name in self.grid)
        searched = [step.model_dump() for step in self.steps[first:]]
        params: dict[str, Any] = {"steps": searched, "grid": self.grid, **self.search}
        return [*self.steps[:first], Step(name="search", use=SEARCH, params=params)]

    def _check_names(self, by_step: Mapping[str, Any]) -> None:
        names = [step.name for step in self.steps]
        for name in by_step:
            if name not in names:
                raise SeqkernError(unknown("step", name, names))


def unknown(kind: str, name: str, known: Any) -> str:
    """The message for a name that is not among `known`."""
    close = get_close_matches(name, list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(known)}."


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


def shared_count(steps: list[Step]) -> int:
    """How many leading steps learn nothing, and so can run once for all folds."""
    return next((i for i, step in enumerate(steps) if step.learns), len(steps) - 1)
