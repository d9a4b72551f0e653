"""What a benchmark is: our code and a peer's on the same input, and a check that they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Size: TypeAlias = Literal["small", "large"]


@dataclass(frozen=True)
class Contest:
    """Two ways to one answer.

    Attributes:
        ours: Runs this project's code.
        theirs: Runs the peer's.
        check: Takes our answer and theirs, and raises unless they agree.
        flops: The float32 matrix-product operations that `ours` does, for the share of the BLAS peak.
    """

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    check: Callable[[Any, Any], None]
    flops: float | None = None


@dataclass(frozen=True)
class Case:
    """A hot path beside one peer. `target` is the speed ratio aimed at on the large input."""

    name: str
    peer: str
    target: float | None
    prepare: Callable[[Size], Contest]
