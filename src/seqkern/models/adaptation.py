"""A classifier that adapts to each test speaker from that speaker's unlabelled sequences."""

from collections import Counter
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from seqkern.classifiers.cohorts import (
    cohorts_of,
    mean_of,
    mixed_probability,
    mixes_classes,
    moved,
    score_statistics,
    trust,
)
from seqkern.core.arrays import contents, kind_of
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.parameters import Seed, with_init
from seqkern.core.records import Array, Sequences, Utterance, records_of, take
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.engine.outcomes import ScoreTable
from seqkern.methods.adapters import notes_of, scores_of
from seqkern.methods.catalogue import Step
from seqkern.methods.steps import as_step, declare

_N_FOLDS = 3


@with_init
class Adapted(SequenceClassifier):
    """Classify each sequence with its cohort's mean taken out, as far as that mean can be trusted.

    `evaluate` and `train` build one when they are given `adapt`. A cohort is usually a speaker. The classifier is
    fitted twice, on the sequences as they are and on centred ones, and the two scores are blended. The centred
    score counts for nothing with one sequence, and for little where a cohort seems to be mostly of one class.

    Parameters
    ----------
    step : dict
        The classifier: its `name`, the estimator to `use`, and optionally its `params`.
    random_state : int, RandomState or None, default=0
        Seeds the classifier, and the folds on which its scores are studied.

    Attributes
    ----------
    plain_, centred_ : estimator
        The two fitted classifiers. The second is None where the sequences have no mean, as symbols don't.

    Examples
    --------
    >>> vectors = seqkern.SplitAverage().transform(X)
    >>> records = [seqkern.Utterance(v, speaker=s, cohort=s) for v, s in zip(vectors, speakers)]
    >>> seqkern.Adapted({"name": "svm", "use": "SVM"}).fit(records, y).predict(records[:6]).tolist()
    ['up', 'down', 'up', 'down', 'up', 'down']
    """

    step: dict[str, Any] | Step
    _: KW_ONLY
    random_state: Seed = 0

    @property
    def notes(self) -> list[str]:
        return notes_of(self.plain_) if "plain_" in vars(self) else []

    def _fit(self, X: Sequences, targets: Array) -> None:
        records, labels = records_of(X), self.classes_[targets]
        cohorts = cohorts_of(records)
        if not mixes_classes(cohorts, labels):
            raise SeqkernError("Adapting needs cohorts that each hold several classes.")
        folds = inner_folds(labels, records, _N_FOLDS, self._seed)
        self.centred_ = self.mean_ = self.statistics_ = None
        can_centre = (records[0].kind or kind_of(contents(records))) not in ("audio", "symbols")
        self.plain_, plain = self._fitted(records, labels, folds if can_centre else [])
        if plain is None:
            return
        originals = [record for record in records if not record.copy]
        self.mean_ = mean_of(originals)
        self.centred_, centred = self._fitted(_without_cohorts(records, targets, cohorts), labels, folds)
        judged = np.isfinite(plain.scores).all(axis=1) & np.array(
            [not records[row].copy for row in plain.rows]
        )
        rows = plain.rows[judged]
        if centred is None or len(np.unique(targets[rows])) < len(self.classes_):
            raise SeqkernError("To adapt, each class needs sequences from several speakers.")
        held_out = plain.scores[judged], centred.scores[judged]
        self.statistics_ = score_statistics(*held_out, targets[rows], cohorts_of(take(records, rows)))

    def _fitted(
        self, records: list[Utterance], labels: Array, folds: list[Fold]
    ) -> tuple[Any, ScoreTable | None]:
        """The classifier fitted on all the records, and its held-out scores."""
        node = last_node(declare([as_step(self.step)]))
        engine = Engine(records, labels, folds, sample_rate=None, seed=self._seed)
        held_out = engine.scores([node])[0] if folds else None
        return engine.fit(node), held_out

    def _scores(self, X: Sequences) -> Array:
        records = records_of(X)
        scores = scores_of(self.plain_, records).astype(np.float64)
        for rows in cohorts_of(records):
            if len(rows) > 1 and self.statistics_ and self.mean_:
                members = take(records, rows)
                centred = scores_of(self.centred_, moved(members, mean_of(members), self.mean_))
                weight = trust(len(rows)) * mixed_probability(self.statistics_, scores[rows], centred)
                scores[rows] += weight * (centred - scores[rows])
        return scores


def _without_cohorts(records: list[Utterance], targets: Array, cohorts: list[Array]) -> list[Utterance]:
    """Training records, each cohort moved to where its mix of classes would lie for the average cohort."""
    kinds = 2 * targets + [record.copy > 0 for record in records]
    means = {kind: mean_of(take(records, np.flatnonzero(kinds == kind))) for kind in np.unique(kinds)}
    centred = list(records)
    for rows in cohorts:
        members = take(records, rows)
        mix = Counter(kinds[rows])
        expected: dict[str, Any] = {
            name: sum(n * means[kind][name] for kind, n in mix.items()) / len(rows)
            for name in means[kinds[0]]
        }
        for row, record in zip(
            rows, moved(members, mean_of(members), expected, trust(len(rows))), strict=True
        ):
            centred[row] = record
    return centred
