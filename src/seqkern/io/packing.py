"""What steps did to a list of utterances, as a few arrays that can be stored."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqkern.core.arrays import Batch, by_sequence
from seqkern.core.records import Array, Framing, Utterance
from seqkern.io import storage

# What steps note about each sequence besides its data.
_MARKS = ("anchor", "copy", "level")


def pack_records(X: list[Utterance]) -> dict[str, Any]:
    if not X:
        return {}
    data, kind, framing = [record.data for record in X], X[0].kind, X[0].framing
    parts = data[0] if kind == "parts" else {}
    return {
        "kind": kind,
        "framing": vars(framing) | ({} if storage.can_store(framing.front_end) else {"front_end": None}),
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
