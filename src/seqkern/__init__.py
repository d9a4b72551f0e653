"""Classify sequences of different lengths, speech first, with kernel methods.

Start with `evaluate`, `train`, `predict` and `score`. Each name is imported when it is first used.
"""

from typing import Any

from seqkern.core import process, registry

process.replace_unwritable_home()

__all__ = sorted(registry.exports())


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'seqkern' has no attribute {name!r}")
    return registry.load(name)


def __dir__() -> list[str]:
    return __all__
