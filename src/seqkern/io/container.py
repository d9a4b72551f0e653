"""The one serialiser, for stage files and model files: a zip of JSON and .npy, with no pickle.

`content.json` holds the format's version and a tree. In the tree, every JSON object has one key that says what
it stands for: `array` (a member of the zip), `dict`, `sparse`, `pipeline`, `record` (a storable dataclass) or
`estimator` (a name from the registry, with parameters and fitted attributes).
From format 2 on, `checksum` covers the tree and the arrays.
"""

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import check_parameters, plain
from seqkern.core.registry import Class
from seqkern.io.files import atomic

FORMAT_VERSION = 4
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_TREE_BYTES = 64 * 2**20

_TREE, _CHECKSUM = "content.json", "checksum"
_FITTED = re.compile(r"[a-zA-Z]\w*_")

# Changes the parameters and the fitted attributes of an estimator, of that format and name, in place.
Migration: TypeAlias = Callable[[int, str, dict[str, Any], dict[str, Any]], None]
# The dataclasses that a file may hold. Each is known once the module of the estimator that holds it is imported.
RECORDS: dict[str, type] = {}


def storable(record: Class) -> Class:
    """Let files hold this dataclass. Its name and its fields' names then belong to the format."""
    RECORDS[record.__name__] = record
    return record


def save(value: Any, path: Path) -> None:
    arrays: list[np.ndarray] = []
    tree = {"format": "seqkern", "version": FORMAT_VERSION, "content": _encode(value, arrays)}
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal models are equal files.
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree))
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        archive.writestr(zipfile.ZipInfo(_CHECKSUM), _checksum(archive))


def load(path: Path, *, limit: float = MAX_UNPACKED_BYTES, migrate: Migration | None = None) -> Any:
    if not path.is_file():
        raise SeqkernError(f"{path}: no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > limit or archive.getinfo(_TREE).file_size > MAX_TREE_BYTES:
                raise SeqkernError(f"it unpacks to {size:,} bytes, which is past the limit for a model.")
            tree = json.loads(archive.read(_TREE))
            if tree["format"] != "seqkern" or not isinstance(tree["version"], int) or tree["version"] < 1:
                raise KeyError("format")
            if tree["version"] > FORMAT_VERSION:
                raise SeqkernError(
                    f"its format, {tree['version']}, is newer than this seqkern. Upgrade seqkern."
                )

            @cache
            def read_array(index: int) -> np.ndarray:
                with archive.open(f"{index}.npy") as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read(1):  # The checksum is only compared at the member's end.
                        raise ValueError("an array is longer than its header says")
                    return array

            content = _Reader(read_array, tree["version"], migrate).decode(tree["content"])
            sealed = tree["version"] > 1 or _CHECKSUM in archive.namelist()
            if sealed and archive.read(_CHECKSUM) != _checksum(archive):
                raise SeqkernError("it was edited after it was saved. Restore it, or train the model again.")
            return content
    except SeqkernError as error:
        raise SeqkernError(f"{path}: {error}") from None
    except Exception as error:  # Damage shows as any of a dozen errors of zipfile, json and NumPy.
        raise SeqkernError(f"{path} is damaged, or is not a seqkern model ({error}).") from error


def is_stored(path: Path) -> bool:
    """Whether `path` is one of these files, and so may be replaced by another."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _TREE in archive.namelist() and "0.npy" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return False


def is_sealed(path: Path) -> bool:
    """Whether a stored file has a checksum, as those of format 1 don't."""
    with zipfile.ZipFile(path) as archive:
        return _CHECKSUM in archive.namelist()


def can_store(estimator: Any) -> bool:
    return hasattr(estimator, "get_params") and registry.name_of(type(estimator)) is not None


def _checksum(archive: zipfile.ZipFile) -> bytes:
    """Reading a member checks it against its own CRC, so a hash of those covers everything."""
    members = sorted(
        (member.filename, member.CRC) for member in archive.infolist() if member.filename != _CHECKSUM
    )
    return hashlib.sha256(repr(members).encode()).hexdigest().encode()


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.generic | np.random.RandomState | np.random.Generator | os.PathLike):
        return plain(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if RECORDS.get(type(value).__name__) is type(value):
        own = vars(value)
        return {"record": _encode([type(value).__name__, own], arrays)}
    if getattr(value, "format", None) == "csr":
        return {"sparse": _encode([value.data, value.indices, value.indptr, value.shape], arrays)}
    if type(value).__name__ in ("Pipeline", "MethodPipeline"):
        # A method's steps from other libraries work through adapters, which no file holds.
        working = value._adapted() if type(value).__name__ == "MethodPipeline" else value
        return {"pipeline": _encode(working.steps, arrays)}
    if can_store(value):
        fitted = {name: item for name, item in vars(value).items() if _FITTED.fullmatch(name)}
        return {"estimator": _encode([type(value).__name__, value.get_params(deep=False), fitted], arrays)}
    held = type(getattr(value, "estimator", value)).__name__
    raise SeqkernError(
        f"{held} can't be saved: a model file holds no code, only the names of seqkern's own estimators "
        "and of those that seqkern.register was given."
    )


@dataclass(frozen=True)
class _Reader:
    read_array: Callable[[int], np.ndarray]
    version: int
    migrate: Migration | None

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return list(map(self.decode, node))
        if not isinstance(node, dict):
            return node
        ((kind, body),) = node.items()
        if kind == "array":
            return self.read_array(int(body))
        if kind == "dict":
            return {key: self.decode(item) for key, item in body.items()}
        if kind == "estimator":
            return self._estimator(*body)
        builders: dict[str, Any] = {"sparse": _sparse, "pipeline": _pipeline, "record": _record}
        return builders[kind](*self.decode(body))

    def _estimator(self, name: str, *stored: Any) -> Any:
        kind = registry.load(name) if registry.locate(name) else None
        if not (isinstance(kind, type) and hasattr(kind, "get_params")):
            raise SeqkernError(
                f"it holds a {name!r}, which this seqkern doesn't know. If that is a class of your own, import the "
                "module that registers it first (--plugin MODULE). Otherwise upgrade seqkern."
            )
        params, fitted = map(self.decode, stored)
        if self.migrate:
            self.migrate(self.version, name, params, fitted)
        estimator = kind(**params)
        if self.version == 1:
            check_parameters(estimator)
        vars(estimator).update({key: value for key, value in fitted.items() if _FITTED.fullmatch(key)})
        return estimator


def _record(name: str, values: dict[str, Any]) -> Any:
    return RECORDS[name](**values)


def _sparse(data: Any, indices: Any, indptr: Any, shape: list[int]) -> Any:
    from scipy.sparse import csr_array

    matrix = csr_array((data, indices, indptr), shape=tuple(shape))
    matrix.check_format()
    return matrix


def _pipeline(*steps: list[Any]) -> Any:
    from sklearn.pipeline import Pipeline

    return Pipeline([(name, step) for name, step in steps])
