"""What a study of two classes reports: AUC, sensitivity and specificity, and a threshold for a wanted sensitivity."""

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some, unknown
from seqkern.core.records import Array
from seqkern.metrics.intervals import share_interval
from seqkern.metrics.significance import correctness, estimate, interval_columns, tallies

MEASURES = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def positive_class(labels: Array, named: str | None, sensitivity: float | None = None) -> str | None:
    """The class to detect: the one that was named, or else the rarer. None where there aren't two."""
    classes, counts = np.unique(labels.astype(str) if labels.ndim == 1 else labels[:0], return_counts=True)
    if sensitivity is not None and (named is None or not 0 < sensitivity < 1):
        raise SeqkernError(
            "--sensitivity takes a share between 0 and 1, such as 0.9, of the class named with --positive."
        )
    if len(classes) != 2:
        if named is not None:
            raise SeqkernError(
                f"--positive needs two classes, and there are {some(list(classes)) or 'none'}. --map merges classes."
            )
        return None
    if named is not None and str(named) not in classes:
        raise SeqkernError(f"--positive: {unknown('class', str(named), classes.tolist())}")
    return str(classes[int(counts[1] <= counts[0])] if named is None else named)


def threshold_for(sensitivity: float, positives: Array, negatives: Array) -> float:
    """The probability that a new positive reaches with at least that chance, from those of held-out cases."""
    if len(positives) == 0:
        raise SeqkernError("There are too few speakers of the positive class to choose a threshold on.")
    if len(negatives) and negatives.max() < positives.min():
        between = float(negatives.max() + positives.min()) / 2
        return between if negatives.max() >= 0.5 else min(between, 0.5)
    # Asking for a sensitivity never detects fewer than taking the likelier class would.
    return min(float(np.quantile(positives, 1 - sensitivity, method="weibull")), 0.5)


def two_class_row(predictions: pd.DataFrame, chances: Array, positive: str) -> dict[str, float]:
    """The `MEASURES` in per cent, with intervals. `chances` are the positive class's probabilities."""
    is_positive = (predictions["label"] == positive).to_numpy()
    row = dict.fromkeys((column for name in MEASURES for column in interval_columns(name)), np.nan)
    if is_positive.any() and not is_positive.all():
        # DeLong's placements: the share of the other class that each case is rightly ranked against.
        lower = (pd.Series(chances).rank() - pd.Series(chances).groupby(is_positive).rank()).to_numpy()
        placements = np.where(is_positive, lower / (~is_positive).sum(), 1 - lower / is_positive.sum())
        # AUC's error is the sum of the two classes' parts, and so twice that of their mean.
        auc = share_interval(*tallies(predictions, "uar", placements), inflation=2)
        row |= zip(interval_columns("auc"), vars(auc).values(), strict=True)
    for name, side in [("sensitivity", is_positive), ("specificity", ~is_positive)]:
        if side.any():
            row |= zip(
                interval_columns(name),
                vars(estimate(correctness(predictions[side]), "accuracy")).values(),
                strict=True,
            )
    return {name: round(value, 2) for name, value in row.items()}
