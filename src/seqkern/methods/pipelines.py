"""A method as a scikit-learn pipeline."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from seqkern.core.records import Sequences, records_of
from seqkern.corpus.in_memory import corpus_of_records
from seqkern.features.base import BaseFrontEnd
from seqkern.io.inputs import as_records
from seqkern.methods.catalogue import find_method
from seqkern.methods.selection import configure, for_numbers
from seqkern.methods.steps import build_pipeline


class MethodPipeline(Pipeline):
    """A `Pipeline` that trains on its front end's degraded copies too, and ties all copies to their originals."""

    def fit(self, X: Sequences, y: Any = None, **params: Any) -> Self:
        """Fit the steps in turn, as `Pipeline.fit` does."""
        records = records_of(X)
        if not all(record.tie for record in records):
            corpus = corpus_of_records(as_records(X, getattr(self[0], "sample_rate", None)), {})
            pairs = zip(records, corpus.utterances(), strict=True)
            records = [replace(record, tie=found.tie) for record, found in pairs]
        if len(self) < 2 or not isinstance(self[0], BaseFrontEnd) or not self[0].n_copies:
            return super().fit(records, y, **params)
        records, rows = self[0].fit(records).transform_with_copies(records)
        rest = Pipeline(self.steps[1:], memory=self.memory, verbose=self.verbose)
        self.steps[1:] = rest.fit(records, None if y is None else np.asarray(y)[rows], **params).steps
        return self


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
        It takes audio, frames or `Utterance` records.

    Examples
    --------
    >>> method = seqkern.make_method("gmm", n_components=2)
    >>> list(method.named_steps)
    ['features', 'classifier']
    >>> method.fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """
    method = for_numbers(find_method(name)) if regress else find_method(name)
    for key, value in params.items():
        method = configure(method, key, value)
    return MethodPipeline(build_pipeline(method.steps).steps)
