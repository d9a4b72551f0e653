"""Deciding whether to let in a view, such as loudness, that is more often a confound than a cause."""

from itertools import combinations

import numpy as np

from seqkern.core.records import Array

# Two classes count as told apart at this mean recall, if it is also this many deviations above chance.
_TOLD_APART, _CLEARLY = 0.85, 3.0
# Below this many deviations above chance, and this mean recall, nothing has told them apart.
_HARDLY, _CONFUSED = 2.0, 0.7


def only_separated_by(candidate: Array, others: Array, targets: Array) -> list[tuple[int, int]]:
    """The pairs of classes that the held-out scores `candidate` tell apart, and the scores `others` don't."""
    members = {target: targets == target for target in np.unique(targets).tolist()}

    def recall(scores: Array, a: int, b: int) -> float:
        return float(
            sum(np.mean(scores[members[x], x] > scores[members[x], y]) for x, y in [(a, b), (b, a)]) / 2
        )

    def is_needed(a: int, b: int) -> bool:
        deviation = 0.25 * np.sqrt(1 / members[a].sum() + 1 / members[b].sum())
        confused = recall(others, a, b) < min(0.5 + _HARDLY * deviation, _CONFUSED)
        return bool(confused and recall(candidate, a, b) >= max(0.5 + _CLEARLY * deviation, _TOLD_APART))

    return [(a, b) for a, b in combinations(members, 2) if is_needed(a, b)]
