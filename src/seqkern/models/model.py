"""A trained model: a method's fitted steps, and what it takes to read new data and to answer for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from seqkern.classifiers.kernel_sum import KernelSum
from seqkern.core.arrays import is_missing, vector_matrix
from seqkern.core.base import LastStep
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import printable, say_notes, some
from seqkern.core.records import Array, Sequences, Utterance, anonymous, records_of
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import with_cohorts
from seqkern.corpus.loader import load_corpus, load_files
from seqkern.corpus.options import DataOptions
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import INNER_FOLDS, last_node
from seqkern.engine.outcomes import HeldOut
from seqkern.engine.search import Search
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.audio import waveforms
from seqkern.io.inputs import as_known_records, check_is_list, check_same_kind, is_path, refuse_plain_arrays
from seqkern.io.tables.columns import EVERY_COLUMN, is_dataframe, with_features
from seqkern.methods.adapters import notes_of, scores_of
from seqkern.methods.catalogue import Step
from seqkern.methods.steps import as_step, declare
from seqkern.models.adaptation import Adapted
from seqkern.models.descriptions import (
    held_out_lines,
    step_lines,
    training_hashes,
    training_lines,
    training_record,
)
from seqkern.models.familiarity import Familiarity, share_below, trust_at
from seqkern.models.heads import LEAST_TRUST, Assessment, Head
from seqkern.models.novelty import Novelty


@dataclass(frozen=True)
class FittedSteps:
    """A method fitted on all its data, with what its first step and its last but one made of that."""

    pipeline: Pipeline
    held_out: HeldOut | None
    features: list[Utterance]
    vectors: list[Utterance]


def fit_steps(
    steps: Sequence[dict[str, Any] | Step],
    records: list[Utterance],
    targets: Array,
    sample_rate: int | None,
    seed: int | None,
    n_inner: int = INNER_FOLDS,
) -> FittedSteps:
    """Fit as one fold of `evaluate` does, on a fold that has no test side."""
    node = last_node(declare(list(map(as_step, steps)))).with_inner_folds(n_inner)
    engine = Engine(records, targets, [], sample_rate=sample_rate, seed=seed)
    pipeline, outcome = engine.fit(node), engine.output(node, 0).outcome
    features, vectors = (engine.output(each, 0).train for each in (node.lineage[0], node.parent))
    return FittedSteps(pipeline, outcome.held_out if outcome else None, features, vectors)


class TrainedModel(LastStep):
    """What `train` gives, for any task."""

    pipeline_: Any
    sample_rate_: int | None
    about_: dict[str, Any]
    training_hashes_: dict[str, Array]
    columns_: Any

    @property
    def notes(self) -> list[str]:
        return notes_of(self.pipeline_) if vars(self).get("pipeline_") else []

    @property
    def reading(self) -> DataOptions:
        """How to read new data, so that tables of frames give the model's own columns."""
        return DataOptions(labelled=False, find_copies=False, trained_columns=self.columns_)

    def describe(self) -> str:
        """Say what the model is, what it was trained on and how it scored, as `seqkern inspect` does.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        frames = f"frames with the columns {some(self.columns_, 30)}" if self.columns_ else "frames"
        lines = [
            *training_lines(self.about_, len(self.training_hashes_["speakers"])),
            f"Takes: {f'audio, analysed at {self.sample_rate_:,} Hz' if self.sample_rate_ else frames}",
            *self._purpose(),
            *held_out_lines(self.about_),
            f"Method: {self.about_.get('method', 'these steps')}, with the seed {self.random_state}",
            *(step_lines(self.pipeline_) if self.pipeline_ else []),
            *(f"Note: {note}" for note in self.notes),
        ]
        return printable("\n".join(lines))

    def _purpose(self) -> list[str]:
        """What it answers, in lines for `describe`."""
        raise NotImplementedError

    def _record(self, corpus: Corpus) -> None:
        self.about_, self.training_hashes_ = training_record(corpus), training_hashes(corpus.table)


class ClipModel(TrainedModel):
    """A model that gives each sequence one answer. Its task's file adds `fit`, and scikit-learn's ways to predict."""

    steps: Sequence[dict[str, Any] | Step]
    sample_rate: int | None
    n_folds: int
    head_: Head
    adapt: str | None = None
    novelty_: Novelty | None = None
    # The file that it came from, if that has no checksum.
    _unsealed_file: str | None = None

    @property
    def columns_(self) -> list[str] | None:
        """The features' names, for a model of frames that came with any."""
        return vars(self.pipeline_[0]).get("columns_")

    @property
    def reading(self) -> DataOptions:
        """How to read new data, so that tables of frames give the model's own columns."""
        # Format 1 took every column of a table for a feature.
        return super().reading.model_copy(
            update={"keep_column": [EVERY_COLUMN] if self._unsealed_file else []}
        )

    def records(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> list[Utterance]:
        """Read sequences as this model takes them.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.
        groups : array of shape (n_sequences,), optional
            As for `predict`.

        Returns
        -------
        list of Utterance
            Records that say what they hold, without speakers or onsets.
        """
        check_is_fitted(self)
        trained_rate = self.sample_rate_ or waveforms.DEFAULT_RATE

        def array_rate() -> int:
            known = sample_rate or self.array_rate_
            return known or (refuse_plain_arrays(trained_rate) if self.audible_ else trained_rate)

        records = as_known_records(self._sequences(X), self.audible_, array_rate)
        if self.audible_ is not None:
            check_same_kind(self.audible_, records[0].kind == "audio", "X")
        if self.adapt:
            known = [
                record.cohort or (record.speaker if self.adapt == "speaker" else None) for record in records
            ]
            if groups is not None and np.shape(groups) != (len(records),):
                raise SeqkernError(
                    f"groups must hold one {self.adapt} for each of the {len(records)} sequences."
                )
            cohorts = zip(records, known if groups is None else groups, strict=True)
            records = [replace(r, cohort=None if is_missing(name) else str(name)) for r, name in cohorts]
        return anonymous(records)

    def assess(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Assessment:
        """Give the raw scores, and how like the training data each sequence is.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.
        groups : array of shape (n_sequences,), optional
            As for `predict`.

        Returns
        -------
        Assessment
            Its `trust` falls from 1 to 0 for what is unlike the training data. Its `strangeness` is the share of
            held-out training sequences that were less strange.
        """
        records = self.records(X, sample_rate, groups)
        if self.familiarity_ is None:
            return Assessment.of(self._scores_of(records))
        features = self.pipeline_[0].transform(records)
        vectors = self.pipeline_[1:-1].transform(features) if len(self.pipeline_) > 2 else features
        scores = scores_of(self.pipeline_[-1], vectors)
        by_features, distances = self.familiarity_.distances(features)
        made = Assessment.of(scores, trust_at(distances))
        strangeness, trust = made.strangeness, made.trust
        if self.novelty_:
            strangeness, by_decoys = self.novelty_.judge(vectors, made.scores)
            trust = trust * by_decoys
        elif self.familiarity_.quantiles is not None:
            strangeness = share_below(by_features, self.familiarity_.quantiles)
        is_outside = (distances > 1) | (trust < LEAST_TRUST)
        return replace(made, trust=trust, strangeness=np.maximum(strangeness, is_outside))

    def decide(self, assessment: Assessment) -> tuple[Array, Array]:
        """Turn what `assess` gave into answers.

        Parameters
        ----------
        assessment : Assessment
            Of sequences, or pooled.

        Returns
        -------
        answers : array
            The labels, or the numbers with a column for each target.
        details : array
            Each class's probability; or the intervals' low and high ends, of shape (2, n_sequences, n_targets).
        """
        return self.head_.decide(assessment)

    def embed(self, X: Any, sample_rate: int | None = None) -> Array:
        """Give the vector that the model's last step sees for each sequence.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.

        Returns
        -------
        float32 array of shape (n_sequences, n_features)
            For `auto` and `encoder`, their inner products are the sum of kernels that training chose.
        """
        steps, made = [step for _, step in self.pipeline_.steps], self.records(X, sample_rate)
        while isinstance(last := steps[-1], Adapted | Search):
            steps[-1:] = [
                step for _, step in (last.plain_ if isinstance(last, Adapted) else last.pipeline_).steps
            ]
        for step in steps[:-1]:
            made = step.transform(made)
        if isinstance(last, KernelSum):
            return last.vectors(made)
        if made[0].kind != "vector":
            raise SeqkernError(
                "This model makes no vector of a sequence. `auto`, `encoder` and the SVMs on vectors do."
            )
        return vector_matrix(made).astype(np.float32)

    def _fit_steps(self, corpus: Corpus, records: list[Utterance], targets: Array) -> FittedSteps:
        """Learn all but the head."""
        rate = corpus.sample_rate and (self.sample_rate or corpus.sample_rate)
        fitted = fit_steps(self.steps, records, targets, rate, self._seed, self.n_folds)
        self.pipeline_, first = fitted.pipeline, fitted.pipeline[0]
        has_front_end = isinstance(first, BaseFrontEnd)
        self.sample_rate_ = rate and (first.sample_rate_ if has_front_end else rate)
        self.familiarity_ = Familiarity.learn(fitted.features, self._seed) if has_front_end else None
        self.audible_: bool | None = corpus.sample_rate is not None
        self.array_rate_, self.novelty_ = corpus.array_rate, None
        self._record(corpus)
        say_notes(self.notes)
        return fitted

    def _purpose(self) -> list[str]:
        return [*self.head_.describe(), *([f"Adapts by {self.adapt}"] if self.adapt else [])]

    def _sequences(self, X: Any) -> list[Utterance]:
        """Whatever `predict` takes, as records in which tables have become the model's features."""
        reading, is_whole = self.reading, is_path(X) or is_dataframe(X)
        if not isinstance(X, Corpus):
            if not is_whole:
                check_is_list(X)
            if not is_whole and not all(map(is_path, X)):
                records, notes = with_features(records_of(X), keep=reading.keep_column, wanted=self.columns_)
                say_notes(notes)
                return records
            X = load_corpus(X, reading) if is_whole else load_files(X, reading)
            say_notes(X.notes)
        return (with_cohorts(X, self.adapt) if self.adapt else X).sequences()

    def _scores(self, X: Sequences) -> Array:
        return self._scores_of(self.records(X))

    def _scores_of(self, records: list[Utterance]) -> Array:
        if not self._unsealed_file:
            return scores_of(self.pipeline_, records)
        try:
            scores = scores_of(self.pipeline_, records)
            if scores.shape != (len(records), len(self.classes_)):
                raise ValueError("its steps don't give a score for each class")
        except (SeqkernError, MemoryError):
            raise
        except Exception as error:  # With no checksum, an edit may show only now, and as any kind of error.
            raise SeqkernError(f"{self._unsealed_file} is damaged, or was edited ({error}).") from error
        return scores
