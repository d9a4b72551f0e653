"""What steps did to a list of utterances, as a few arrays that can be stored."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqkern.sequences import Array, Batch, Sequences, Utterance


def pack(X: Sequences) -> dict[str, Any]:
    data = [item.data for item in X]
    content: dict[str, Any]
    if data and isinstance(data[0], dict):
        content = {"named": {name: _pack_arrays([item[name] for item in data]) for name in data[0]}}
    else:
        content = {"plain": _pack_arrays(data) if data else {}}
    return content | {"anchors": [item.anchor for item in X]}


def unpack(packed: dict[str, Any], records: Sequences) -> list[Utterance]:
    """The packed data, back in the corpus's own `records`."""
    if len(records) == 0:
        return []
    if "named" in packed:
        columns = {name: _unpack_arrays(arrays) for name, arrays in packed["named"].items()}
        data: list[Any] = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    else:
        data = _unpack_arrays(packed["plain"])
    rows = zip(records, data, packed["anchors"], strict=True)
    return [replace(record, data=item, anchor=anchor) for record, item, anchor in rows]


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
