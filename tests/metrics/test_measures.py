"""Each measure against scikit-learn, or against its formula."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from seqkern.metrics.classes import by_class, class_row, two_class_row
from seqkern.metrics.comparisons import break_down, difference_tests
from seqkern.metrics.regression import ccc_swapping_p, regression_row
from seqkern.tasks.classification import Classification
from seqkern.tasks.task import Options


def lins_ccc(rows):
    x, y = rows["predicted"], rows["label"]
    return 2 * np.cov(x, y, bias=True)[0, 1] / (x.var(ddof=0) + y.var(ddof=0) + (x.mean() - y.mean()) ** 2)


def numbers(n_speakers, seed=0, slope=0.7):
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(n_speakers), 6)
    values, offsets = rng.normal(size=(2, n_speakers))[:, speakers]
    predicted = slope * values + 0.4 * offsets + 0.3 * rng.normal(size=len(values)) + 0.1
    return pd.DataFrame({"speaker": speakers, "label": values, "predicted": predicted})


@pytest.mark.parametrize("shift", [0, 1e7])
def test_regression_scores(shift):
    rows = numbers(12)
    row = regression_row(rows.assign(label=rows["label"] + shift, predicted=rows["predicted"] + shift))
    pair = rows["label"], rows["predicted"]
    expected = [lins_ccc(rows), metrics.mean_absolute_error(*pair), metrics.root_mean_squared_error(*pair)]
    assert [row["ccc"], row["mae"], row["rmse"]] == pytest.approx(expected, rel=1e-3)


def test_regression_intervals_cover():
    truth, rows = regression_row(numbers(50_000)), [regression_row(numbers(20, seed)) for seed in range(400)]
    for name in ("ccc", "mae", "rmse"):
        assert (
            0.91
            <= np.mean([row[f"{name}_ci_low"] <= truth[name] <= row[f"{name}_ci_high"] for row in rows])
            <= 0.98
        )


def test_the_test_of_ccc_matches_swapping_by_hand():
    first = numbers(6)
    second = first.assign(predicted=first["predicted"] * 0.9 + numbers(6, 1)["predicted"] * 0.3)
    gaps = [
        lins_ccc(first.mask(swapped, second)) - lins_ccc(second.mask(swapped, first))
        for swapped in (pd.Series(np.repeat(swaps, 6)) for swaps in product([False, True], repeat=6))
    ]
    assert ccc_swapping_p(first, second) == np.mean(np.abs(gaps) >= abs(gaps[0]) - 1e-9)


def screened(seed, n_speakers=30):
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(n_speakers), 4)
    ill = speakers % 3 == 0
    chances = (
        1.2 * ill + 0.8 * rng.normal(size=n_speakers)[speakers] + 0.6 * rng.normal(size=len(ill))
    ).round(1)
    rows = {"name": range(len(ill)), "speaker": speakers, "label": np.where(ill, "ill", "well")}
    return pd.DataFrame(rows | {"predicted": np.where(chances > 0.5, "ill", "well")}), chances


def test_scores_of_two_classes():
    rows, chances = screened(0)
    row = two_class_row(rows, chances, "ill")
    recalls = metrics.recall_score(rows["label"], rows["predicted"], average=None)
    expected = 100 * np.array([metrics.roc_auc_score(rows["label"] == "ill", chances), *recalls])
    assert [row["auc"], row["sensitivity"], row["specificity"]] == pytest.approx(expected, abs=0.006)


def test_the_interval_of_auc_covers():
    truth = two_class_row(*screened(0, 30_000), "ill")["auc"]
    rows = [two_class_row(*screened(seed), "ill") for seed in range(300)]
    assert 0.93 <= np.mean([row["auc_ci_low"] <= truth <= row["auc_ci_high"] for row in rows]) <= 0.985


def test_each_classes_counts():
    labels, answers = np.random.default_rng(0).choice(list("abc"), (2, 50))
    expected = metrics.precision_recall_fscore_support(labels, answers)
    found = by_class(pd.DataFrame({"label": labels, "predicted": answers}))
    np.testing.assert_allclose(
        found[["precision", "recall", "f1", "n"]].T, expected * np.c_[[100, 100, 100, 1]], atol=0.006
    )


def by_site(seed, gap):
    """Speakers differ a great deal, and each is at one site."""
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(16), 20)
    right = rng.random(len(speakers)) < rng.uniform(0.6, 1, 16)[speakers] - gap * (speakers % 2)
    table = pd.DataFrame({"name": range(len(right)), "site": np.where(speakers % 2, "10", "9")})
    return (
        table.assign(method="m", speaker=speakers, label="a", predicted=np.where(right, "a", "b")),
        table,
        ["site"],
    )


errors = Classification(Options(metric="accuracy")).losses


def test_values_differ_only_beyond_what_speakers_do():
    assert np.mean([difference_tests(*by_site(seed, 0), errors)["p"][0] < 0.05 for seed in range(60)]) < 0.12
    assert difference_tests(*by_site(0, 0.4), errors)["p"][0] < 0.01


def test_numbers_are_sorted_as_numbers():
    assert break_down(*by_site(0, 0), class_row)["value"].tolist() == ["9", "10"]
