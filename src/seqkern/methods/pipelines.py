"""A method as a scikit-learn pipeline."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import wraps
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter
from sklearn.utils.metaestimators import available_if

from seqkern.core.arrays import is_missing
from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Sequences, Utterance, records_of
from seqkern.corpus.in_memory import corpus_of_records
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.inputs import as_records
from seqkern.methods.adapters import (
    ArrayAdapter,
    ClassifierAdapter,
    RecordPipeline,
    RegressorAdapter,
    TransformerAdapter,
    params_for_rows,
)
from seqkern.methods.catalogue import GivenStep, find_method
from seqkern.methods.selection import configure, for_numbers
from seqkern.methods.steps import build_pipeline


def _available(method: str) -> Any:
    return available_if(lambda pipeline: hasattr(pipeline._adapted(), method))


def _through_adapters(method: str) -> Any:
    @wraps(getattr(Pipeline, method))
    def call(self: "MethodPipeline", *arguments: Any, **params: Any) -> Any:
        return getattr(self._adapted(), method)(*arguments, **params)

    return _available(method)(call)


class MethodPipeline(RecordPipeline):
    """A `Pipeline` whose steps learn each sequence's group, and train on the front end's degraded copies too.

    `steps` holds the estimators as they were given, so that their parameters and attributes are where
    scikit-learn looks for them. The work is done by a plain pipeline, in which those of other libraries have adapters.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    # Whether to take weights is for the last step to say.
    __metadata_request__score: ClassVar = {"sample_weight": UNUSED}
    _adapters: Sequence[ArrayAdapter] = ()
    steps: list[tuple[str, Any]]

    def fit(self, X: Sequences, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Fit the steps in turn, as `Pipeline.fit` does. No inner fold parts the sequences of one of the `groups`."""
        records, front_end = self._records(X, groups), self[0]
        if len(self) < 2 or not isinstance(front_end, BaseFrontEnd) or not front_end.n_copies:
            self._fit_steps("fit", records, y, params)
            return self
        records, rows = front_end.fit(records).transform_with_copies(records)
        params |= params_for_rows(params, rows, len(X))
        self._fit_steps("fit", records, None if y is None else np.asarray(y)[rows], params, first=1)
        return self

    @_available("fit_transform")
    def fit_transform(self, X: Sequences, y: Any = None, groups: Any = None, **params: Any) -> Any:
        """Fit the steps, and give one output for each sequence. With `groups`, the outputs come in records."""
        return self._fit_steps("fit_transform", X if groups is None else self._records(X, groups), y, params)

    @_available("fit_predict")
    def fit_predict(self, X: Sequences, y: Any = None, groups: Any = None, **params: Any) -> Any:
        """Fit the steps, and give the last one's labels, as a clustering does."""
        return self._fit_steps("fit_predict", self._records(X, groups), y, params)

    transform = _through_adapters("transform")
    predict = _through_adapters("predict")
    predict_proba = _through_adapters("predict_proba")
    predict_log_proba = _through_adapters("predict_log_proba")
    decision_function = _through_adapters("decision_function")
    score = _through_adapters("score")
    score_samples = _through_adapters("score_samples")

    def get_metadata_routing(self) -> MetadataRouter:
        """What the steps ask for, and `groups` for the pipeline itself."""
        return super().get_metadata_routing().add_self_request(self)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if isinstance(index, slice):
            found._adapters = self._adapters
        return found

    def __sklearn_is_fitted__(self) -> bool:
        return self._adapted().__sklearn_is_fitted__()

    def _records(self, X: Sequences, groups: Any) -> list[Utterance]:
        """The sequences with their speakers, and with copies of one recording tied together."""
        records = records_of(X)
        if not all(record.tie for record in records):
            sample_rate = self.get_params().get(f"{self.steps[0][0]}__sample_rate")
            pairs = zip(records, corpus_of_records(as_records(X, sample_rate), {}).utterances(), strict=True)
            records = [replace(record, tie=found.tie) for record, found in pairs]
        if groups is None:
            return records
        if np.shape(groups) != (len(records),):
            raise SeqkernError(f"groups must hold one group for each of the {len(records):,} sequences.")
        speakers = (None if is_missing(group) else str(group) for group in groups)
        return [replace(record, speaker=speaker) for record, speaker in zip(records, speakers, strict=True)]

    def _fit_steps(self, method: str, X: Sequences, y: Any, params: dict[str, Any], first: int = 0) -> Any:
        """Call one of `Pipeline`'s fitting methods on the steps from `first` on, and keep what they learn."""
        self._adapters = ()
        adapted = self._adapted(first)
        try:
            result = getattr(adapted, method)(X, y, **params)
        except SeqkernError as error:
            names = [type(each.estimator).__name__ for each in _adapters_in(adapted) if each.by_frame_]
            if not names:
                raise
            raise SeqkernError(
                f"{error} {names[-1]} transforms each frame, and so gives frames again."
            ) from error
        self.steps = [*self.steps[:first], *_without_adapters(adapted).steps]
        self._adapters = _adapters_in(adapted)
        return result

    def _adapted(self, first: int = 0) -> Pipeline:
        def with_adapter(step: Any) -> Any:
            if step is None or isinstance(step, str | SequenceEstimator | RecordPipeline):
                return step
            if type(step) is Pipeline:
                return _with_steps(step, [(name, with_adapter(inner)) for name, inner in step.steps])
            fitted = (adapter for adapter in self._adapters if adapter.estimator is step)
            return next(fitted, ArrayAdapter(step, regroup=True))

        return with_adapter(Pipeline(**self.get_params(deep=False) | {"steps": self.steps[first:]}))


def _with_steps(pipeline: Pipeline, steps: list[tuple[str, Any]]) -> Pipeline:
    return copy(pipeline).set_params(steps=steps)


def _adapters_in(step: Any) -> list[ArrayAdapter]:
    if type(step) is Pipeline:
        return [adapter for _, inner in step.steps for adapter in _adapters_in(inner)]
    return [step] if isinstance(step, ArrayAdapter) else []


def _without_adapters(step: Any) -> Any:
    if type(step) is Pipeline:
        return _with_steps(step, [(name, _without_adapters(inner)) for name, inner in step.steps])
    if isinstance(step, ArrayAdapter):
        return step.estimator
    # A class with no more than `fit` and `predict` needs the rest of a step's interface from its adapter.
    is_adapter = isinstance(step, TransformerAdapter | ClassifierAdapter | RegressorAdapter)
    return step.estimator if is_adapter and isinstance(step.estimator, BaseEstimator) else step


def make_method(name: str, *, regress: bool = False, **params: Any) -> Pipeline:
    """Build a method as an unfitted scikit-learn pipeline.

    Parameters
    ----------
    name : str
        A name that ``seqkern methods`` lists, or ``module:factory`` for a classifier of your own on MFCCs.
    regress : bool, default=False
        End in a regressor, for numbers, in place of the classifier.
    **params
        Settings. Each is ``step__name``, or a bare name, which goes to every step that takes it. A step's own
        name, such as ``features=``, puts another estimator in its place.

    Returns
    -------
    sklearn.pipeline.Pipeline
        It takes audio, frames or `Utterance` records. ``fit(X, y, groups=speakers)`` keeps speakers apart in every
        step's inner folds. Any of scikit-learn's estimators can be a step: a transformer takes each frame as a row,
        and a classifier or regressor needs a method that makes vectors.

    Examples
    --------
    >>> method = seqkern.make_method("gmm", n_components=2)
    >>> list(method.named_steps)
    ['features', 'classifier']
    >>> method.fit(X, y, groups=speakers).predict(X[:2]).tolist()
    ['up', 'down']
    """
    method = for_numbers(find_method(name)) if regress else find_method(name)
    of_objects, names = {}, {step.name for step in method.steps}
    # A step that is replaced later would take its settings with it.
    for key, value in sorted(params.items(), key=lambda item: item[0] not in names):
        if any(isinstance(step, GivenStep) and key.startswith(f"{step.name}__") for step in method.steps):
            of_objects[key] = value
        else:
            method = configure(method, key, value)
    return MethodPipeline(_without_adapters(build_pipeline(method.steps)).steps).set_params(**of_objects)
