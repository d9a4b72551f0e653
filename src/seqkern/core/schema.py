"""Settings as typed records, and the message for those that are wrong. Nothing here imports NumPy."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from seqkern.core.errors import SeqkernError

Record = TypeVar("Record", bound=BaseModel)


class Strict(BaseModel):
    """A record that refuses a key it doesn't know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def validate(kind: type[Record], values: Mapping[str, Any], source: str) -> Record:
    """`values` as a `kind`, or an error that names every bad key and value."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            where = ".".join(map(str, problem["loc"])) or "top level"
            if problem["type"] == "extra_forbidden":
                lines.append(f"  {where}: there is no such key")
            else:
                given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
                lines.append(f"  {where}: {problem['msg']}{given}")
        raise SeqkernError("\n".join([f"{source} is not valid:", *lines])) from None
