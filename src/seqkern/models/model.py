"""What a trained model of classes and one of numbers have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import is_missing, vector_matrix
from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import doing, say_notes
from seqkern.core.parameters import check_parameters
from seqkern.core.records import Array, Sequences, Utterance, anonymous
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.engine.outcomes import ScoreTable
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.audio import waveforms
from seqkern.io.inputs import as_known_records, check_same_kind, refuse_plain_arrays
from seqkern.methods.adapters import notes_of, scores_of
from seqkern.methods.catalogue import Step
from seqkern.methods.steps import declare
from seqkern.models.descriptions import training_hashes
from seqkern.models.familiarity import (
    beyond_ranges,
    distances,
    learn_familiarity,
    share_below,
    trust_within,
)
from seqkern.models.novelty import learn_novelty, novelty
from seqkern.models.pools import Pools

if TYPE_CHECKING:
    from seqkern.corpus.corpus import Corpus

# Below this trust, a sequence is reported as unlike the training data.
_LEAST_TRUST = 0.5


@dataclass(frozen=True)
class Assessment:
    """What a model makes of sequences, or of pools of them, before it is turned into answers.

    Attributes:
        scores: A column for each class or target.
        trust: 1 for what is like the training data, falling to 0 for what is not.
        strangeness: The share of held-out training sequences that were less strange. NaN if the model can't tell.
        sizes: How many sequences each row stands for.
    """

    scores: Array
    trust: Array
    strangeness: Array
    sizes: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    @property
    def unfamiliar(self) -> Array:
        return self.trust < _LEAST_TRUST

    def rejected(self, share: float | None) -> Array:
        """A mask of what is stranger than all but that share of held-out training sequences."""
        if share is None:
            return np.zeros(len(self.trust), bool)
        if not 0 < share < 1:
            raise SeqkernError(f"--reject takes a share between 0 and 1, such as 0.05, and got {share:g}.")
        if np.isnan(self.strangeness).any():
            raise SeqkernError(
                "--reject: this model has no held-out scores to compare with. It was trained by an earlier release, "
                "or on too few sequences. Train it again, on twenty or more."
            )
        return self.strangeness > 1 - share

    def pooled(self, pools: Pools, reject: float | None) -> Self:
        """One row a pool. Strange sequences hardly count, and a pool is only as strange as its least strange."""
        weights = np.where(self.rejected(reject), 0, self.trust) + 1e-9
        trust, strangeness = np.zeros(len(pools.sizes)), np.ones(len(pools.sizes))
        np.maximum.at(trust, pools.numbers, self.trust)
        with np.errstate(invalid="ignore"):
            np.minimum.at(strangeness, pools.numbers, self.strangeness)
        return type(self)(
            pools.mean(self.scores, weights), trust, strangeness, np.bincount(pools.numbers, weights).clip(1)
        )


class TrainedMethod(SequenceEstimator):
    """A method's fitted steps, with what it takes to read new data and to notice what is unlike the training data."""

    steps: Sequence[dict[str, Any] | Step]
    sample_rate: int | None
    adapt: str | None = None
    _unsealed_file: str

    @property
    def notes(self) -> list[str]:
        return notes_of(self.pipeline_) if hasattr(self, "pipeline_") else []

    @property
    def columns_(self) -> list[str] | None:
        """The features' names, for a model of frames that came with any."""
        return getattr(self.pipeline_[0], "columns_", None)

    def describe(self) -> str:
        """Say what the model is, what it was trained on and how it scored, as `seqkern inspect` does.

        Returns
        -------
        str
        """
        from seqkern.models.descriptions import describe_model

        check_is_fitted(self)
        return describe_model(self)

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
        from seqkern.corpus.trained import sequences_for

        check_is_fitted(self)
        X = sequences_for(self, X)
        trained_rate = self.sample_rate_ or waveforms.DEFAULT_RATE

        def array_rate() -> int:
            return (
                sample_rate
                or self.array_rate_
                or (refuse_plain_arrays(trained_rate) if self.audible_ else trained_rate)
            )

        records = as_known_records(X, self.audible_, array_rate)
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
        ones = np.ones(len(records))
        if self.familiarity_ is None:
            return Assessment(self._scores_of(records), ones, np.nan * ones, ones)
        features = self.pipeline_[0].transform(records)
        vectors = self.pipeline_[1:-1].transform(features) if len(self.pipeline_) > 2 else features
        scores, reach = scores_of(self.pipeline_[-1], vectors), distances(self.familiarity_, features)
        strangeness, trust = np.nan * ones, ones
        if self.novelty_:
            strangeness, by_decoys = novelty(self.novelty_, vectors, scores)
            # Decoys take a shorter or noisier take for strange, but a model of format 3 has no better sign of noise.
            trust = by_decoys if "liveliness" in self.familiarity_ else ones
        elif "quantiles" in self.familiarity_:
            strangeness = share_below(reach, self.familiarity_["quantiles"])
        reach = np.maximum(reach, beyond_ranges(self.familiarity_, features))
        trust = trust * trust_within(reach)
        return Assessment(scores, trust, np.maximum(strangeness, (reach > 1) | (trust < _LEAST_TRUST)), ones)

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
        while inner := getattr(steps[-1], "plain_", None) or getattr(steps[-1], "pipeline_", None):
            steps[-1:] = [step for _, step in inner.steps]
        for step in steps[:-1]:
            made = step.transform(made)
        if hasattr(steps[-1], "vectors"):
            return steps[-1].vectors(made)
        if made[0].kind != "vector":
            raise SeqkernError(
                "This model makes no vector of a sequence. `auto`, `encoder` and the SVMs on vectors do."
            )
        return vector_matrix(made).astype(np.float32)

    def _fit_steps(self, corpus: "Corpus", labels: Array, classes: Array, n_folds: int) -> ScoreTable:
        """Fit on everything, and give held-out scores of the training rows."""
        from seqkern.models.descriptions import training_record

        node = last_node(declare([step if isinstance(step, Step) else Step(**step) for step in self.steps]))
        self.sample_rate_ = corpus.sample_rate and (self.sample_rate or corpus.sample_rate)
        engine = Engine(corpus.utterances(), labels, [], sample_rate=self.sample_rate_, seed=self._seed)
        self.pipeline_ = engine.fit(node := node.with_inner_folds(n_folds))
        held_out = ScoreTable.of_inner((engine.output(node, 0).outcome or {})["study"]["inner"], classes)
        self.sample_rate_ = self.sample_rate_ and getattr(
            self.pipeline_[0], "sample_rate_", self.sample_rate_
        )
        self.familiarity_ = self.novelty_ = None
        if isinstance(self.pipeline_[0], BaseFrontEnd):
            features, vectors = (engine.output(each, 0).train for each in (node.lineage[0], node.parent))
            self.familiarity_ = learn_familiarity(features, self._seed)
            features, vectors = (
                [record for record in side if not record.copy] for side in (features, vectors)
            )
            if self.familiarity_ and labels.ndim == 1:
                with doing("learning to notice unfamiliar input"):
                    self.novelty_ = learn_novelty(
                        self.pipeline_, features, vectors, labels, held_out, self._seed
                    )
        say_notes(self.notes)
        self.audible_: bool | None = corpus.sample_rate is not None
        self.array_rate_ = corpus.array_rate
        self.training_hashes_ = training_hashes(corpus.table)
        seconds = corpus.table["duration"].quantile([0, 0.5, 1]).tolist()
        self.about_ = training_record(corpus) | {"seconds": seconds}
        return held_out

    def _training_corpus(self, X: "Sequences | Corpus") -> "Corpus":
        from seqkern.corpus.corpus import Corpus
        from seqkern.corpus.in_memory import make_corpus

        check_parameters(self)
        return X if isinstance(X, Corpus) else make_corpus(X, sample_rate=self.sample_rate)

    def _scores(self, X: Sequences) -> Array:
        return self._scores_of(self.records(X))

    def _scores_of(self, records: list[Utterance]) -> Array:
        try:
            scores = scores_of(self.pipeline_, records)
            if hasattr(self, "_unsealed_file") and scores.shape != (len(records), len(self.classes_)):  # type: ignore[attr-defined]
                raise ValueError("its steps don't give a score for each class")
        except Exception as error:
            # A format 1 file has no checksum, so an edit may show only now, and as any kind of error.
            if isinstance(error, SeqkernError | MemoryError) or not hasattr(self, "_unsealed_file"):
                raise
            raise SeqkernError(f"{self._unsealed_file} is damaged, or was edited ({error}).") from error
        return scores


def say_unfamiliar(count: int, total: int, consequence: str) -> None:
    if count:
        are, get = ("is", "gets") if count == 1 else ("are", "get")
        say_notes([f"{count:,} of {total:,} {are} unlike the training data, and so {get} {consequence}."])
