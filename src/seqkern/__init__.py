"""Classify sequences of different lengths, speech first, with kernel methods."""

from typing import Any

from seqkern import names

__all__ = sorted(names.PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in names.PUBLIC:
        raise AttributeError(f"module 'seqkern' has no attribute {name!r}")
    return names.resolve(name)


def __dir__() -> list[str]:
    return __all__
