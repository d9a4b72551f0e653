"""Taking out what a cohort of sequences, such as one speaker's, has in common."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from seqkern.core.records import Array, Sequences, Utterance, records_of

# A cohort's mean is trusted halfway when it has this many other sequences.
_HALF_TRUST = 3
# Labels count as a property of the cohorts where this share of the sequences has its cohort's commonest.
_MOSTLY = 0.9
# A cohort is thought to mix the classes as training does, or else to have these shares of one class.
_MIXED_PRIOR, _SKEWS = 0.8, (0.6, 0.8, 0.98)
# One speaker's sequences err together, so they count as no more than this many observations.
_MOST_OBSERVATIONS = 10


def cohorts_of(X: Sequences) -> list[Array]:
    """The rows of each cohort. A sequence without one is alone, and degraded copies go by themselves."""
    rows = defaultdict(list)
    for row, record in enumerate(records_of(X)):
        rows[(record.cohort, record.copy > 0) if record.cohort else row].append(row)
    return [np.array(members) for members in rows.values()]


def mixes_classes(cohorts: Iterable[Array], labels: Array) -> bool:
    """Whether cohorts hold several classes each, so that their means are not simply their classes'."""
    commonest = sum(np.unique(labels[rows], return_counts=True)[1].max() for rows in cohorts)
    return bool(commonest < _MOSTLY * len(labels))


def trust(n_sequences: int) -> float:
    """How far a cohort's mean stands for the cohort: not at all with one sequence."""
    return (n_sequences - 1) / (n_sequences - 1 + _HALF_TRUST)


def mean_of(records: Sequence[Utterance]) -> dict[str, Any]:
    """The mean of each part. That of frames is a frame."""
    parts = [_parts(record) for record in records]
    return {
        name: sum(np.atleast_2d(each[name]).mean(axis=0, dtype=np.float64) for each in parts) / len(parts)
        for name in parts[0]
    }


def moved(
    records: Sequence[Utterance], source: Mapping[str, Array], target: Mapping[str, Array], share: float = 1
) -> list[Utterance]:
    """The records, shifted by that `share` of the way from one mean to another."""
    steps = {name: (share * (target[name] - source[name])).astype(np.float32) for name in source}
    shifted = ({name: values + steps[name] for name, values in _parts(record).items()} for record in records)
    pairs = zip(records, shifted, strict=True)
    return [
        replace(record, data=parts if isinstance(record.data, Mapping) else parts[""])
        for record, parts in pairs
    ]


def score_statistics(plain: Array, centred: Array, targets: Array, cohorts: list[Array]) -> dict[str, Any]:
    """What `mixed_probability` needs, from held-out scores without and with centring. Every class must occur."""
    plain, centred = _about_their_mean(plain), _about_their_mean(centred)
    classes = np.arange(plain.shape[1])
    plain_means, centred_means = (
        np.array([s[targets == c].mean(axis=0) for c in classes]) for s in (plain, centred)
    )
    errors = plain - plain_means[targets]
    biases = np.array([errors[rows].mean(axis=0) for rows in cohorts])

    def variance(values: Array) -> float:
        return float(np.square(values).sum(axis=1).mean() / (len(classes) - 1)) + 1e-12

    return {
        "shares": np.bincount(targets) / len(targets),
        "plain_means": plain_means,
        "centred_means": centred_means,
        "between_cohorts": variance(biases),
        "between_sequences": variance(plain),
        "within_classes": variance(centred - centred_means[targets]),
    }


def mixed_probability(statistics: Mapping[str, Any], plain: Array, centred: Array) -> float:
    """How likely it is that one cohort mixes the classes, given its scores without and with centring.

    A cohort that is mostly of one class has plain scores that lean that way, and centred ones that lack the
    usual spread. Centring would take that class out along with the speaker.
    """
    plain, centred = _about_their_mean(plain), _about_their_mean(centred)
    usual, means = statistics["shares"], statistics["centred_means"]
    shares = np.vstack([usual, *(skew * np.eye(len(usual)) + (1 - skew) * usual for skew in _SKEWS)])
    priors = np.append(_MIXED_PRIOR, np.full(len(shares) - 1, (1 - _MIXED_PRIOR) / (len(shares) - 1)))

    def spread_fit(mix: Array) -> float:
        restored = centred + (mix - usual) @ means
        distances = (
            np.square(restored).sum(axis=1, keepdims=True)
            - 2 * restored @ means.T
            + np.square(means).sum(axis=1)
        )
        return logsumexp(np.log(mix) - distances / (2 * statistics["within_classes"]), axis=1).mean()

    spreads = min(len(plain), _MOST_OBSERVATIONS) * np.array([spread_fit(mix) for mix in shares])
    leanings = np.square(plain.mean(axis=0) - shares @ statistics["plain_means"]).sum(axis=1)
    variance = statistics["between_cohorts"] + statistics["between_sequences"] / len(plain)
    return float(softmax(np.log(priors) + spreads - leanings / (2 * variance))[0])


def _about_their_mean(scores: Array) -> Array:
    return scores - scores.mean(axis=1, keepdims=True)


def _parts(record: Utterance) -> Mapping[str, Array]:
    return record.data if isinstance(record.data, Mapping) else {"": record.data}
