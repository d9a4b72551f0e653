"""Settings as typed records, and the messages for those that are wrong. Nothing here imports NumPy."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from seqkern.core.errors import SeqkernError

Record = TypeVar("Record", bound=BaseModel)


class Strict(BaseModel):
    """A record that refuses a key it doesn't know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def unknown(kind: str, name: str, known: Any) -> str:
    """The message for a name that is not among `known`."""
    close = get_close_matches(name, list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(known)}."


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
