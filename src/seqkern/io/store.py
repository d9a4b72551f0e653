"""The one store of computed results, each under a name that says all that it depends on."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqkern.core.arrays import Batch, by_sequence
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Framing, Utterance
from seqkern.io import container

# What steps note about each sequence besides its data.
_MARKS = ("anchor", "copy", "level")


class Store:
    """Results are written to `folder`, and looked for there and in the `others`."""

    def __init__(self, folder: Path, others: Iterable[Path] = ()) -> None:
        self.folder = folder
        self._elsewhere = {file.stem: file for other in others for file in other.glob("*.zip")}

    def load(self, name: str) -> Any:
        """The result, or None if it is missing or damaged."""
        for file in filter(None, [self._file(name), self._elsewhere.get(name)]):
            with suppress(SeqkernError):
                return container.load(file, limit=math.inf)
        return None

    def save(self, name: str, result: Any) -> None:
        try:
            container.save(result, self._file(name))
        except PermissionError:
            # Windows won't replace a file that another job has just written and is reading. It holds the same.
            if not self._file(name).exists():
                raise

    def adopt(self, name: str) -> bool:
        """Whether `folder` now has the result, as a link to another folder's file if need be."""
        if name in self._elsewhere:
            self.folder.mkdir(parents=True, exist_ok=True)
            # Where the disk has no links, or the file has gone since, the result is computed again.
            with suppress(OSError):
                self._file(name).hardlink_to(self._elsewhere[name])
        return self._file(name).exists()

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}.zip"


def pack_records(X: list[Utterance]) -> dict[str, Any]:
    if not X:
        return {}
    data, kind, framing = [record.data for record in X], X[0].kind, X[0].framing
    parts = data[0] if kind == "parts" else {}
    return {
        "kind": kind,
        "framing": vars(framing) | ({} if container.can_store(framing.front_end) else {"front_end": None}),
        "arrays": {name: _pack_arrays([item[name] for item in data]) for name in parts} or _pack_arrays(data),
        "marks": {name: [getattr(record, name) for record in X] for name in _MARKS},
    }


def unpack_records(packed: dict[str, Any], records: list[Utterance]) -> list[Utterance]:
    """The packed data, back in the corpus's own `records`."""
    if not packed:
        return []
    data: list[Any]
    if packed["kind"] == "parts":
        data = by_sequence({name: _unpack_arrays(arrays) for name, arrays in packed["arrays"].items()})
    else:
        data = _unpack_arrays(packed["arrays"])
    common = {"kind": packed["kind"], "framing": Framing(**packed["framing"])}
    marks = by_sequence(packed["marks"])
    return [
        replace(record, data=item, **common, **own)
        for record, item, own in zip(records, data, marks, strict=True)
    ]


def _pack_arrays(arrays: list[Any]) -> dict[str, Array]:
    batch = Batch.of([np.ravel(array) for array in arrays])
    return {
        "values": batch.values,
        "offsets": batch.offsets,
        "shapes": np.array([np.shape(a) for a in arrays], int),
    }


def _unpack_arrays(packed: dict[str, Array]) -> list[Array]:
    batch = Batch(packed["values"], packed["offsets"])
    return [values.reshape(shape) for values, shape in zip(batch, packed["shapes"].tolist(), strict=True)]
