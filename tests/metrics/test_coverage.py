"""Seeded simulations: how often the intervals cover the truth, and how often a claim gets a false verdict."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from seqkern.metrics.intervals import mean_difference, mean_of_ratios, share_interval
from seqkern.metrics.significance import difference
from seqkern.papers.claims import evidence
from seqkern.papers.config import Claim

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


def truth(skill, spread):
    """The mean accuracy of all speakers, whose log-odds are normal."""
    return 100 * expit(skill + spread * NODES) @ WEIGHTS / WEIGHTS.sum()


def counts_of(design, n_speakers, unequal, rng):
    sizes = np.maximum(30 * rng.lognormal(0, 0.8 * unequal, n_speakers), 5).astype(int)
    if design == "one label a speaker":
        return sizes[:, None] * (np.arange(n_speakers)[:, None] % 2 == [0, 1])
    counts = rng.multinomial(sizes, [1.0] if design == "accuracy" else [0.1, 0.2, 0.3, 0.4])
    return counts[:, counts.any(axis=0)]


@pytest.mark.parametrize("unequal", [False, True])
@pytest.mark.parametrize("n_speakers", [4, 6, 10, 30])
@pytest.mark.parametrize("design", ["accuracy", "uar", "one label a speaker"])
def test_intervals_cover_93_to_98_per_cent(design, n_speakers, unequal):
    rng, scores, differences = np.random.default_rng(n_speakers), [], []
    for skill, spread in [(1.2, 0.3), (1.2, 0.7), (0.5, 1.5), (2.5, 1.0)] * 400:
        counts = counts_of(design, n_speakers, unequal, rng)
        skills = rng.normal(skill, spread, (n_speakers, 1))
        first, second = expit(skills), expit(rng.normal(skills - 0.3, 0.4))
        only_first = rng.binomial(hits := rng.binomial(counts, first), 1 - second)
        only_second = rng.binomial(counts - hits, second)
        score = share_interval(hits, counts)
        gain = mean_difference(only_first - only_second, only_first + only_second, counts).interval()
        scores.append(score.low <= truth(skill, spread) <= score.high)
        differences.append(
            gain.low <= truth(skill, spread) - truth(skill - 0.3, np.hypot(spread, 0.4)) <= gain.high
        )
    assert 0.93 <= np.mean(scores) <= 0.98
    assert 0.93 <= np.mean(differences) <= 0.98


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("counts", [[[20]] * 4, [[20, 0], [0, 20]], [[1]], [[1]] * 300])
def test_no_interval_has_a_width_of_zero(counts, share):
    counts = np.array(counts, float)
    score = share_interval(share * counts, counts)
    assert 0 <= score.low <= score.value <= score.high <= 100
    assert score.high - score.low > 1
    assert mean_difference(0 * counts, 0 * counts, counts).reach() > 1


def test_equal_speakers_give_students_t():
    sums = np.array([[3.0], [9], [4], [8], [7]])
    mean = mean_of_ratios(sums, np.full((5, 1), 10))
    assert (mean.error, mean.freedom) == pytest.approx(((sums / 10).std(ddof=1) / 5**0.5, 4))


def test_unequal_speakers_match_the_dense_matrices():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 6, (5, 3))
    speakers, classes = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(counts.shape))
    design = np.eye(3)[classes]
    solver = np.linalg.pinv(design)
    residual, contrast = np.eye(len(design)) - design @ solver, solver.mean(axis=0)
    rows = []
    for own in speakers == np.arange(5)[:, None]:
        values, vectors = np.linalg.eigh(residual[own][:, own])
        rows.append(contrast[own] @ (vectors / values**0.5) @ vectors.T @ residual[own])
    working = 0.02 * (speakers[:, None] == speakers) + 0.98 * np.eye(len(design))
    covariance, y = rows @ working @ np.transpose(rows), rng.random(len(design))
    mean = mean_of_ratios(np.bincount(3 * speakers + classes, y).reshape(5, 3), counts)
    assert mean.freedom == pytest.approx(covariance.trace() ** 2 / (covariance**2).sum())
    assert mean.error**2 == pytest.approx(
        ((rows @ y) ** 2).sum() * (contrast @ working @ contrast) / covariance.trace()
    )


def verdicts(claim, leads, runs=300):
    """How often a claim holds and fails with ten speakers, where the subject truly leads each rival by `leads`."""
    rng, speakers = np.random.default_rng(0), np.repeat(np.arange(10), 53)
    skills = [brentq(lambda x, lead=lead: truth(x, 0.5**0.5) - 75 + lead, -3, 5) for lead in [0, *leads]]

    def method(skills, hardness):
        hardness = np.where(rng.random(len(speakers)) < 0.1, rng.random(len(speakers)), hardness)
        right = hardness < expit(rng.normal(skills, 0.1))[speakers]
        return pd.DataFrame({"speaker": speakers, "correct": right.astype(float)})

    found = []
    for _ in range(runs):
        # Methods find mostly the same speakers and recordings hard.
        shared, hardness = rng.normal(0, 0.7, 10), rng.random(len(speakers))
        own, *rivals = (method(skill + shared, hardness) for skill in skills)
        seen = evidence(
            Claim(text="", subject="", **claim),
            {str(number): difference(own, rival, "accuracy") for number, rival in enumerate(rivals)},
        )
        found.append(seen.supports if seen.p < 0.05 else None)
    return found.count(True) / runs, found.count(False) / runs


BEATS, BEST, SAME = {"beats": ["*"]}, {"beats": ["*"], "margin": 3}, {"equals": ["*"]}


@pytest.mark.parametrize(
    ("claim", "leads"),
    [
        (BEATS, [0]),
        (BEATS, [0, 0, 0]),
        (BEATS, [0, 9, 9]),
        (BEST, [-3]),
        (BEST, [-3] * 5),
        (SAME, [3]),
        (SAME, [-3, 3]),
    ],
)
def test_a_claim_on_its_boundary_seldom_gets_a_verdict(claim, leads):
    assert max(verdicts(claim, leads)) <= 0.05


@pytest.mark.parametrize(
    ("claim", "leads", "holds"),
    [
        (BEATS, [6, 9], True),
        (BEATS, [-6, 9], False),
        (BEST, [2, 4, 9], True),
        (BEST, [-16, *[0] * 7], False),
        (SAME | {"margin": 7}, [0], True),
        (SAME, [12], False),
    ],
)
def test_every_kind_of_claim_can_hold_and_can_fail(claim, leads, holds):
    held, failed = verdicts(claim, leads, runs=60)
    assert (held if holds else failed) > 0.8
    assert (failed if holds else held) == 0
