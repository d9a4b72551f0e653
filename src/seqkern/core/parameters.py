"""Estimators' parameters: checked against the annotations of `__init__`, and turned into plain data."""

import inspect
import os
from copy import deepcopy
from dataclasses import KW_ONLY, make_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from seqkern.core.errors import SeqkernError

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]
Seed = Whole | np.random.RandomState | np.random.Generator | None

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False)
def with_init(kind: Class) -> Class:
    """Write the `__init__` that scikit-learn asks for, from the parameters that the class lists as a dataclass would.

    The class does not become a dataclass, since pydantic, pandas and others would then take its instances apart.
    """
    # A name that ends in an underscore is of fitted state.
    fields = [
        (name, hint, vars(kind)[name]) if name in vars(kind) else (name, hint)
        for name, hint in inspect.get_annotations(kind).items()
        if not name.endswith("_") or hint is KW_ONLY
    ]
    init = vars(make_dataclass(kind.__name__, fields))["__init__"]
    init.__signature__, init.__module__ = readable_signature(init), kind.__module__
    kind.__init__ = init  # type: ignore[misc]
    return kind


def check_parameters(estimator: Any) -> None:
    """Refuse a value that its annotation rules out, naming the estimator and the parameter."""
    for name, adapter in _adapters(estimator.__class__).items():
        value = getattr(estimator, name, None)
        try:
            adapter.validate_python(value.tolist() if isinstance(value, np.generic | np.ndarray) else value)
        except ValidationError as error:
            expected = "; or ".join(dict.fromkeys(problem["msg"].lower() for problem in error.errors()))
            raise SeqkernError(f"{type(estimator).__name__}: {name}={value!r}: {expected}.") from None


def seed_of(random_state: Any) -> int | None:
    """A seed as a number. A generator is left as it was, so that threads and repeated fits agree."""
    if isinstance(random_state, np.random.RandomState):
        return int(deepcopy(random_state).randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator):
        return int(deepcopy(random_state).integers(2**31 - 1))
    return random_state


def plain(value: Any) -> Any:
    """A parameter's value in the types that JSON has. Raises TypeError where it has no such form."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return seed_of(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: plain(item) for key, item in value.items()}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise TypeError(f"a {type(value).__name__} is not a number, text, a list or a dict")


def readable_signature(function: Any) -> inspect.Signature:
    """The signature without the checks in its annotations, which `help` would print at length."""
    signature, hints = inspect.signature(function), get_type_hints(function)
    parameters = [p.replace(annotation=hints.get(p.name, p.empty)) for p in signature.parameters.values()]
    return signature.replace(parameters=parameters, return_annotation=signature.empty)


@cache
def _adapters(kind: Any) -> dict[str, TypeAdapter[Any]]:
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    hints = get_type_hints(kind.__init__, include_extras=True)
    return {name: TypeAdapter(hint, config=config) for name, hint in hints.items() if name != "return"}
