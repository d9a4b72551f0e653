"""Estimators from outside the project, which expect plain arrays and not `Utterance` records.

`ArrayAdapter` does the converting, and leaves the estimator's own interface as it is, for scikit-learn pipelines.
`adapt` puts the interface of our own steps on top of that, for the engine.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, Tags, TargetTags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from seqkern.core.arrays import Batch, contents, frame_arrays, kind_of, vector_matrix
from seqkern.core.base import SequenceClassifier, SequenceEstimator, SequenceRegressor, SequenceTransformer
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, grouped_folds, groups_of, inner_folds, speakers_of
from seqkern.core.records import Array, Sequences, Utterance, records_of, with_data
from seqkern.io.audio import waveforms
from seqkern.kernels.vectors import rescale, unit_scaling

# What `cv=None` means to scikit-learn.
_DEFAULT_FOLDS = 5


def adapt(estimator: Any, classifies: bool) -> Any:
    """An estimator that takes records. A pipeline is adapted step by step, so ours still see speakers."""
    if isinstance(estimator, SequenceEstimator):
        return estimator
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if step not in (None, "passthrough")]
        return Pipeline([(name, adapt(step, classifies and name == steps[-1][0])) for name, step in steps])
    if not classifies:
        return TransformerAdapter(estimator)
    regresses = _tags(estimator).estimator_type == "regressor"
    return RegressorAdapter(estimator) if regresses else ClassifierAdapter(estimator)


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


class RecordPipeline(Pipeline):
    """A pipeline that takes records, whatever its steps are."""


def _has(method: str) -> Callable[["ArrayAdapter"], bool]:
    return lambda adapter: hasattr(adapter.estimator, method)


def _on_arrays(method: str) -> Any:
    def call(self: "ArrayAdapter", X: Sequences, *arguments: Any, **params: Any) -> Any:
        return getattr(self._fitted, method)(self._arrays(X), *arguments, **params)

    call.__name__ = method
    return available_if(_has(method))(call)


class ArrayAdapter(BaseEstimator):
    """Fits an estimator in place, on what the records hold.

    Audio becomes samples at one rate, and vectors become a matrix. So do views, each scaled as `KernelSumSVM`
    would scale it. A transformer of scikit-learn takes each frame as a row. With `regroup`, a number of inner
    folds keeps speakers and copies apart, as a splitter that takes groups always does.
    """

    sample_rate_: int | None = None
    by_frame_ = False
    per_target_: Any = None
    view_scalings_: Sequence[tuple[str, Array, Array]] = ()

    def __init__(self, estimator: Any, regroup: bool = False) -> None:
        self.estimator = estimator
        self.regroup = regroup

    @property
    def _fitted(self) -> Any:
        return self.estimator if self.per_target_ is None else self.per_target_

    def fit(self, X: Sequences, y: Any = None, **params: Any) -> Self:
        if hasattr(self, "transform") and not hasattr(self, "predict"):
            return self.fit_as_transformer(X, y, **params)
        with self._fitting(X, y, params, transforms=False) as (data, targets):
            if np.ndim(y) == 2 and is_regressor(self) and not get_tags(self).target_tags.multi_output:
                from sklearn.multioutput import MultiOutputRegressor

                self.per_target_ = MultiOutputRegressor(self.estimator).fit(data, targets, **params)
            else:
                self.estimator.fit(data, targets, **params)
        return self

    @available_if(_has("fit_predict"))
    def fit_predict(self, X: Sequences, y: Any = None, **params: Any) -> Any:
        with self._fitting(X, y, params, transforms=False) as (data, targets):
            return self.estimator.fit_predict(data, targets, **params)

    @available_if(_has("transform"))
    def fit_transform(self, X: Sequences, y: Any = None, **params: Any) -> Any:
        return self.fit_as_transformer(X, y, **params).transform(X)

    def fit_as_transformer(self, X: Sequences, y: Any = None, **params: Any) -> Self:
        """Some estimators both predict and transform, and can do only the second frame by frame."""
        with self._fitting(X, y, params, transforms=True) as (data, targets):
            self.estimator.fit(data, targets, **params)
        return self

    @available_if(_has("transform"))
    def transform(self, X: Sequences, **params: Any) -> Any:
        if self.by_frame_:
            batch = Batch.of(frame_arrays(X))
            return with_data(
                X, batch.split(_dense(self.estimator.transform(batch.values, **params))), "frames"
            )
        outputs = _dense(self.estimator.transform(self._arrays(X), **params))
        if isinstance(outputs[0], Utterance):
            return outputs
        # What it makes of audio may be audio again, so the next step is left to judge that.
        kind = None if self.sample_rate_ and np.ndim(outputs[0]) == 1 else kind_of(outputs)
        return with_data(X, outputs, kind)

    predict = _on_arrays("predict")
    predict_proba = _on_arrays("predict_proba")
    predict_log_proba = _on_arrays("predict_log_proba")
    decision_function = _on_arrays("decision_function")
    score = _on_arrays("score")
    score_samples = _on_arrays("score_samples")

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.estimator)

    def __sklearn_tags__(self) -> Tags:
        return _tags(self.estimator)

    def __sklearn_is_fitted__(self) -> bool:
        try:
            check_is_fitted(self._fitted)
        except NotFittedError:
            return False
        return True

    @contextmanager
    def _fitting(
        self, X: Sequences, y: Any, params: dict[str, Any], transforms: bool
    ) -> Iterator[tuple[Any, Any]]:
        """The data and targets to fit on, with `params` and the estimator's inner folds made to suit them."""
        estimator, records = self.estimator, records_of(X)
        is_audio = records[0].data is None and records[0].audio is not None
        self.sample_rate_ = waveforms.lowest_rate(records) if is_audio else None
        kind = "audio" if is_audio else kind_of(contents(X))
        needs_matrix = _needs_matrix(estimator)
        self.view_scalings_ = _view_scalings(X) if kind == "parts" and _takes_matrix(estimator) else ()
        self.by_frame_ = kind == "frames" and needs_matrix and transforms
        if self.by_frame_:
            batch = Batch.of(frame_arrays(X))
            data, rows = batch.values, np.repeat(np.arange(len(X)), batch.lengths)
            params |= params_for_rows(params, rows, len(X))
        else:
            data, rows = self._arrays(X), np.arange(len(X))
        if has_fit_parameter(estimator, "groups"):
            speakers = speakers_of(X)
            params["groups"] = None if speakers is None else speakers[rows]
        targets = np.asarray(y)[rows] if self.by_frame_ and y is not None else y
        # Searches, calibrators and stacks all take ready-made folds, where few of them take groups.
        folds = self._inner_folds(X, y, rows) if "cv" in vars(estimator) else []
        if folds:
            cv, estimator.cv = estimator.cv, folds
        try:
            yield data, targets
        except (TypeError, ValueError) as error:
            if isinstance(data, np.ndarray) or not needs_matrix:
                raise
            raise SeqkernError(
                f"{type(estimator).__name__} takes one vector a sequence, but the steps before it have given {kind}"
                ". Use it in a method that makes vectors, such as auto or segment-svm."
            ) from error
        finally:
            if folds:
                estimator.cv = cv

    def _inner_folds(self, X: Sequences, y: Any, rows: Array) -> list[Fold]:
        """Folds of the `rows` that keep groups apart. It is empty where the estimator's own `cv` is to stand."""
        cv, groups = self.estimator.cv, groups_of(X)
        if get_routing_for_object(cv).consumes("split", ["groups"]):
            return list(cv.split(rows, None if y is None else np.asarray(y)[rows], groups[rows]))
        if not self.regroup or not isinstance(cv, int | np.integer | None) or groups.max() + 1 == len(X):
            return []
        if is_classifier(self):
            folds = inner_folds(np.asarray(y), X, int(cv or _DEFAULT_FOLDS), 0)
        else:
            folds = grouped_folds(np.zeros(len(X)), groups, int(cv or _DEFAULT_FOLDS), 0)
        return [
            (np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test)))
            for train, test in folds
        ]

    def _arrays(self, X: Sequences) -> Any:
        if _takes_records(self.estimator):
            return X
        if scalings := self.view_scalings_:
            return np.hstack([rescale(_view(X, name), mean, factors) for name, mean, factors in scalings])
        rate = self.sample_rate_
        data = [waveforms.samples_of(record, rate) for record in records_of(X)] if rate else contents(X)
        is_matrix = kind_of(data) == "vector" and len({len(item) for item in data}) == 1
        return np.array(data) if is_matrix else data


class TransformerAdapter(SequenceTransformer):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.adapter_ = ArrayAdapter(deepcopy(self.estimator)).fit_as_transformer(X, y)
        return self

    def transform(self, X: Sequences) -> Sequences:
        return self.adapter_.transform(X)


class ClassifierAdapter(SequenceClassifier):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.adapter_ = ArrayAdapter(deepcopy(self.estimator)).fit(X, self.classes_[targets])

    def _scores(self, X: Sequences) -> Array:
        # `predict` has the last word; probabilities only say how sure it was.
        scores = 2.0 * (np.asarray(self.adapter_.predict(X))[:, None] == self.classes_)
        if hasattr(self.adapter_, "predict_proba"):
            scores += self.adapter_.predict_proba(X)
        return scores


class RegressorAdapter(SequenceRegressor):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.adapters_ = [ArrayAdapter(deepcopy(self.estimator)).fit(X, column) for column in targets.T]

    def _scores(self, X: Sequences) -> Array:
        return np.column_stack([adapter.predict(X) for adapter in self.adapters_])


def params_for_rows(params: dict[str, Any], rows: Array, n_sequences: int) -> dict[str, Any]:
    """Those parameters of `fit` that have a value for each sequence, as weights do, with one for each of `rows`."""
    return {
        name: np.asarray(value)[rows] for name, value in params.items() if np.shape(value) == (n_sequences,)
    }


def _tags(estimator: Any) -> Tags:
    """A class of the user's own need have no more than `fit` and `predict`."""
    if hasattr(estimator, "__sklearn_tags__"):
        return get_tags(estimator)
    return Tags(None, TargetTags(required=False), input_tags=InputTags())


def _takes_matrix(estimator: Any) -> bool:
    """Whether it says that it does, which is also what an estimator says by default."""
    tags = _tags(estimator)
    return tags.input_tags.two_d_array and not tags.no_validation


def _needs_matrix(estimator: Any) -> bool:
    """Only scikit-learn's own estimators are taken at their word, and only if they wrap no others."""
    inner = estimator.get_params().values() if isinstance(estimator, BaseEstimator) else []
    parts = [estimator, *(part for part in inner if hasattr(part, "fit"))]
    return all(type(part).__module__.startswith("sklearn.") and _takes_matrix(part) for part in parts)


def _takes_records(estimator: Any) -> bool:
    """Whether a search or another wrapper hands `X` to our steps alone."""
    inner = vars(estimator).get("estimator")
    steps = [step for _, step in inner.steps] if isinstance(inner, Pipeline) else [inner]
    return isinstance(inner, RecordPipeline) or all(isinstance(step, SequenceEstimator) for step in steps)


def _view(X: Sequences, name: str) -> Array:
    return vector_matrix([views[name] for views in contents(X)])


def _view_scalings(X: Sequences) -> list[tuple[str, Array, Array]]:
    """Views come in unrelated units, so the one with the largest numbers would otherwise decide alone."""
    return [(name, *unit_scaling(_view(X, name), False)) for name in sorted(contents(X)[0])]


def _dense(outputs: Any) -> Any:
    if issparse(outputs):
        return outputs.toarray()
    return outputs.to_numpy() if hasattr(outputs, "to_numpy") else outputs
