"""Estimators from outside the project, which expect plain arrays and not `Utterance` records."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from seqkern.core.arrays import contents, kind_of
from seqkern.core.base import SequenceClassifier, SequenceEstimator, SequenceRegressor, SequenceTransformer
from seqkern.core.folds import groups_of, speakers_of
from seqkern.core.records import Array, Sequences, Utterance, records_of, with_data
from seqkern.io.audio import waveforms


def adapt(estimator: Any, classifies: bool) -> Any:
    """An estimator that takes records. A pipeline is adapted step by step, so ours still see speakers."""
    if isinstance(estimator, SequenceEstimator):
        return estimator
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if step not in (None, "passthrough")]
        return Pipeline([(name, adapt(step, classifies and name == steps[-1][0])) for name, step in steps])
    if not classifies:
        return ForeignTransformer(estimator)
    regresses = hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    return ForeignRegressor(estimator) if regresses else ForeignClassifier(estimator)


def scores_of(fitted: Any, X: Sequences) -> Array:
    """A column for each class or target, from one of our estimators or from a pipeline that ends in one."""
    if not isinstance(fitted, Pipeline):
        return fitted.outputs(X)
    for _, step in fitted.steps[:-1]:
        X = step.transform(X)
    return scores_of(fitted[-1], X)


def notes_of(fitted: Any) -> list[str]:
    """What a fitted step, or the steps of a pipeline, have to say."""
    if isinstance(fitted, Pipeline):
        return [note for _, step in fitted.steps for note in notes_of(step)]
    return fitted.notes


class ForeignTransformer(SequenceTransformer):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.estimator_, self.sample_rate_ = _fit(self.estimator, X, y)
        return self

    def transform(self, X: Sequences) -> Sequences:
        outputs = self.estimator_.transform(_given(self.estimator_, X, self.sample_rate_))
        outputs = outputs.toarray() if hasattr(outputs, "toarray") else outputs
        outputs = outputs.to_numpy() if hasattr(outputs, "to_numpy") else outputs
        if isinstance(outputs[0], Utterance):
            return outputs
        # What it makes of audio may be audio again, so the next step is left to judge that.
        kind = None if self.sample_rate_ and np.ndim(outputs[0]) == 1 else kind_of(outputs)
        return with_data(X, outputs, kind)


class ForeignClassifier(SequenceClassifier):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.estimator_, self.sample_rate_ = _fit(self.estimator, X, self.classes_[targets])

    def _scores(self, X: Sequences) -> Array:
        # `predict` has the last word; probabilities only say how sure it was.
        given = _given(self.estimator_, X, self.sample_rate_)
        scores = 2.0 * (np.asarray(self.estimator_.predict(given))[:, None] == self.classes_)
        if hasattr(self.estimator_, "predict_proba"):
            scores += self.estimator_.predict_proba(given)
        return scores


class ForeignRegressor(SequenceRegressor):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.fits_ = [_fit(self.estimator, X, column) for column in targets.T]

    def _scores(self, X: Sequences) -> Array:
        return np.column_stack([each.predict(_given(each, X, rate)) for each, rate in self.fits_])


def _fit(estimator: Any, X: Sequences, y: Any) -> tuple[Any, int | None]:
    """A fitted copy, and the one rate at which it is given any audio."""
    fresh, records = deepcopy(estimator), records_of(X)
    sample_rate = waveforms.lowest_rate(records) if records[0].kind == "audio" else None
    given = _given(fresh, X, sample_rate)
    splitter: Any = getattr(fresh, "cv", None)
    if hasattr(splitter, "get_metadata_routing") and splitter.get_metadata_routing().consumes(
        "split", ["groups"]
    ):
        # Searches, calibrators and stacks all take ready-made folds, where few of them take groups.
        fresh.cv = list(splitter.split(given, y, groups_of(X)))
    fresh.fit(given, y, **{"groups": speakers_of(X)} if has_fit_parameter(fresh, "groups") else {})
    return fresh, sample_rate


def _given(estimator: Any, X: Sequences, sample_rate: int | None) -> Any:
    """`X` as the estimator takes it: records if it wraps one of ours, and otherwise plain arrays."""
    if _wraps_ours(estimator):
        return X
    data = (
        [waveforms.samples_of(record, sample_rate) for record in records_of(X)]
        if sample_rate
        else contents(X)
    )
    is_matrix = kind_of(data) == "vector" and len({len(item) for item in data}) == 1
    return np.array(data) if is_matrix else data


def _wraps_ours(estimator: Any) -> bool:
    """Whether a search or another wrapper hands `X` to our steps alone."""
    inner = getattr(estimator, "estimator", None)
    steps = [step for _, step in inner.steps] if isinstance(inner, Pipeline) else [inner]
    return all(isinstance(step, SequenceEstimator) for step in steps)
