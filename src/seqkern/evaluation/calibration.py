"""Turning held-out scores into probabilities that can be taken at face value."""

import numpy as np
from scipy.special import log_softmax

from seqkern.core.records import Array
from seqkern.core.tasks import Classification


def fit_temperature(scores: Array, targets: Array, task: Classification) -> float:
    """The divisor of held-out `scores` with the least cross-entropy. -inf marks a class that a fold lacked."""
    from scipy.optimize import minimize_scalar

    usable = (targets >= 0) & np.isfinite(scores[np.arange(len(targets)), targets])
    if not usable.any():
        return 1.0
    scores, targets = scores[usable], targets[usable]
    known = np.isfinite(scores)
    weights = task.weights(targets)
    # As in Platt's scaling, the targets keep a little doubt, or data with no errors would give certainty.
    doubt = 1 / (len(targets) + 2)
    wanted = doubt * known / known.sum(axis=1, keepdims=True)
    wanted[np.arange(len(targets)), targets] += 1 - doubt
    gaps = scores - scores.max(axis=1, keepdims=True)
    scale = float(-gaps[known].mean()) or 1.0

    def cross_entropy(log_temperature: float) -> float:
        log_probabilities = log_softmax(gaps / (scale * np.exp(log_temperature)), axis=1)
        return -weights @ (wanted * np.where(known, log_probabilities, 0)).sum(axis=1)

    return scale * float(np.exp(minimize_scalar(cross_entropy, bounds=(-10, 6), method="bounded").x))
