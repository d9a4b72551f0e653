"""What is kept of one fitted classifier on one fold."""

from typing import Any

import numpy as np

from seqkern.methods.foreign import class_scores
from seqkern.sequences import Array, Sequences


def fold_outcome(classifier: Any, train: Sequences, y: Array, test: Sequences, rows: Array) -> dict[str, Any]:
    """The scores of the `test` sequences, which are the corpus's `rows`, and what training chose."""
    classes = np.unique(y)
    chosen = dict(getattr(classifier, "chosen_", {}))
    if hasattr(classifier, "components_kept_"):
        chosen["components kept"] = dict(zip(classes.tolist(), classifier.components_kept_, strict=True))
    example = train[0].data
    is_vector = isinstance(example, np.ndarray) and example.ndim == 1 and example.dtype.kind == "f"
    return {
        "rows": rows,
        "classes": classes,
        "scores": class_scores(classifier, test),
        "chosen": chosen,
        "dimension": len(example) if is_vector else None,
    }
