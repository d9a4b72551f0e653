"""Checking an estimator's parameters against the annotations of its `__init__`."""

from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from seqkern.errors import SeqkernError

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]
Seed = Whole | None


def check_parameters(estimator: Any) -> None:
    """Refuse a value that its annotation rules out, naming the estimator and the parameter."""
    for name, adapter in _adapters(estimator.__class__).items():
        value = getattr(estimator, name)
        try:
            adapter.validate_python(value.tolist() if isinstance(value, np.generic | np.ndarray) else value)
        except ValidationError as error:
            expected = "; or ".join(dict.fromkeys(problem["msg"].lower() for problem in error.errors()))
            raise SeqkernError(f"{type(estimator).__name__}: {name}={value!r}: {expected}.") from None


@cache
def _adapters(kind: Any) -> dict[str, TypeAdapter[Any]]:
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    hints = get_type_hints(kind.__init__, include_extras=True)
    return {name: TypeAdapter(hint, config=config) for name, hint in hints.items() if name != "return"}
