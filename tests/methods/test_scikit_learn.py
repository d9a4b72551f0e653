import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils import estimator_checks
from toy import estimators, strokes

import seqkern
from seqkern.methods.catalogue import find_method

STEPS = [step.model_dump() for step in find_method("gmm").steps]
REQUIRED = {"Model": {"steps": STEPS}, "Search": {"steps": STEPS, "grid": {}}, "Adapted": {"step": STEPS[-1]}}
REQUIRED["RegressionModel"] = REQUIRED["Model"]
# The checks that don't feed an estimator a matrix. Those that take one get the whole suite in their own tests.
CHECKS = [
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_estimator_tags_renamed,
    estimator_checks.check_valid_tag_types,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_set_params,
    estimator_checks.check_mixin_order,
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
]


@pytest.mark.parametrize("name", estimators())
def test_every_public_estimator_keeps_the_conventions(name):
    estimator = estimators()[name](**REQUIRED.get(name, {}))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for check in CHECKS:
            check(name, clone(estimator))


def test_grid_search_with_groups_in_two_processes():
    X, y, speakers = strokes()
    search = GridSearchCV(
        seqkern.make_method("segment-svm"),
        {"embedding__n_segments": [1, 2], "classifier__C": [1, 10]},
        cv=GroupKFold(2),
        n_jobs=2,
        error_score="raise",
    ).fit(X, y, groups=speakers)
    assert search.best_score_ == 1


def test_parameters_go_to_the_steps_that_take_them():
    pipeline = seqkern.make_method("varying-shift-svm", sample_rate=8000, embedding__n_frames=np.int64(7))
    assert (pipeline[0].sample_rate, pipeline[1].sample_rate, pipeline[1].n_frames) == (8000, 8000, 7)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("gmn", {}, "Did you mean 'gmm'"),
        ("gmm", {"n_component": 3}, "classifier.n_components"),
        ("gmm", {"clasifier__n_components": 3}, "no step 'clasifier'"),
        ("gmm", {"n_components": 0}, "n_components=0"),
        ("nowhere:thing", {}, "Can't load nowhere:thing"),
    ],
)
def test_a_bad_name_or_value_is_named(name, params, message):
    with pytest.raises(seqkern.SeqkernError, match=message):
        seqkern.make_method(name, **params)
