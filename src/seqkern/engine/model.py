"""A trained method with calibrated probabilities: what `train` gives, and what a model file holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import is_missing
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import inner_folds
from seqkern.core.messages import say_notes
from seqkern.core.parameters import Count, Seed, check_parameters
from seqkern.core.records import Array, Sequences, Utterance, anonymous
from seqkern.core.tasks import Classification
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.evaluation.calibration import fit_temperature
from seqkern.evaluation.familiarity import familiarity, learn_familiarity
from seqkern.evaluation.overlap import training_hashes
from seqkern.features.base import BaseFrontEnd
from seqkern.io import audio, storage
from seqkern.io.inputs import as_known_records, assumed_rate, check_same_kind
from seqkern.methods.catalogue import Step
from seqkern.methods.declaring import declare
from seqkern.methods.foreign import class_scores, notes_of

if TYPE_CHECKING:
    from seqkern.data.corpus import Corpus


class Model(SequenceClassifier):
    """A method's fitted steps, front end included, with probabilities calibrated on held-out speakers.

    Get one from `train` or `load_model`. The probabilities are the scores divided by one temperature, which
    keeps their order, so the likeliest class is always the label. For a sequence whose features are unlike those
    of any training sequence, they are drawn towards even.

    Parameters
    ----------
    steps : list of dict
        Each has a `name`, the estimator to `use`, and optionally its `params`.
    sample_rate : int, optional
        The rate at which audio is analysed, in Hz. By default the training data settles it.
    balanced : bool, default=True
        Whether the probabilities assume equally likely classes, or the shares that training had.
    adapt : str, optional
        The column whose values are the cohorts of an `Adapted` last step.
    n_folds : int, default=3
        The number of folds that the temperature is fitted on.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the steps.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the probabilities' columns.
    pipeline_ : Pipeline
        The fitted steps.
    sample_rate_ : int or None
        The rate at which audio is analysed; None for a model of frames.
    temperature_ : float
        What the scores are divided by.
    training_hashes_ : dict
        Short hashes of the training recordings and speakers, so that `score` can report an overlap.

    Examples
    --------
    >>> model = seqkern.train(X, y, speakers, method="gmm", n_components=2)
    >>> model.predict(X[:2]).tolist()
    ['up', 'down']
    >>> model.predict_proba(X[:2]).round(1).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    _unsealed_file: str

    def __init__(
        self,
        steps: Sequence[dict[str, Any] | Step],
        *,
        sample_rate: Count | None = None,
        balanced: bool = True,
        adapt: str | None = None,
        n_folds: Count = 3,
        random_state: Seed = 0,
    ) -> None:
        self.steps = steps
        self.sample_rate = sample_rate
        self.balanced = balanced
        self.adapt = adapt
        self.n_folds = n_folds
        self.random_state = random_state

    @property
    def notes(self) -> list[str]:
        return notes_of(self.pipeline_) if hasattr(self, "pipeline_") else []

    def fit(self, X: "Sequences | Corpus", y: Any = None) -> Self:
        """Fit the steps on all the data, and the temperature on held-out folds of it.

        Parameters
        ----------
        X : list of sequences, or Corpus
            Anything that `make_corpus` takes, or what it gives.
        y : array of shape (n_sequences,), optional
            The labels. A corpus brings its own.

        Returns
        -------
        self
        """
        from seqkern.data.adapting import for_adapting
        from seqkern.data.corpus import Corpus
        from seqkern.data.memory import make_corpus

        check_parameters(self)
        corpus = X if isinstance(X, Corpus) else make_corpus(X, sample_rate=self.sample_rate)
        corpus = for_adapting(corpus, self.adapt) if self.adapt else corpus
        task, records = Classification("uar" if self.balanced else "accuracy"), corpus.utterances()
        labels = task.parse(corpus.labels if y is None else y, len(corpus))
        self._index_classes(labels)
        node = last_node(declare([step if isinstance(step, Step) else Step(**step) for step in self.steps]))
        folds = inner_folds(task.strata(labels), records, self.n_folds, self._seed)
        self.sample_rate_ = corpus.sample_rate and (self.sample_rate or corpus.sample_rate)
        engine = Engine(records, labels, folds, sample_rate=self.sample_rate_, seed=self._seed)
        self.temperature_ = 1.0
        if folds:
            [held_out] = engine.scores([node])
            columns = held_out.columns_of(labels[held_out.rows])
            self.temperature_ = fit_temperature(held_out.scores.astype(np.float64), columns, task)
        self.pipeline_ = engine.fit(node)
        self.sample_rate_ = self.sample_rate_ and getattr(
            self.pipeline_[0], "sample_rate_", self.sample_rate_
        )
        self.familiarity_ = None
        if isinstance(self.pipeline_[0], BaseFrontEnd):
            features = engine.output(node.lineage[0], len(folds)).train
            self.familiarity_ = learn_familiarity(features, self._seed)
        say_notes(self.notes)
        self.audible_: bool | None = corpus.sample_rate is not None
        self.array_rate_ = corpus.array_rate
        self.training_hashes_ = training_hashes(corpus.table)
        return self

    def predict(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Array:
        """Give each sequence's likeliest class.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            Paths, `Waveform` records, ``(samples, rate)`` pairs or frames; or one file, folder or manifest.
        sample_rate : int, optional
            The rate of audio that is given as plain arrays, in Hz. It may be left out only if training had
            plain arrays too, whose rate is then assumed.
        groups : array of shape (n_sequences,), optional
            For a model that adapts, each sequence's speaker. A manifest or `Utterance` records bring their own.

        Returns
        -------
        array of shape (n_sequences,)
            The labels.
        """
        return Classification().decode(self.class_scores(self.records(X, sample_rate, groups)), self.classes_)

    def predict_proba(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Array:
        """Give each class's calibrated probability.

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
        array of shape (n_sequences, n_classes)
            The columns follow `classes_`.
        """
        records, weights = self.records(X, sample_rate, groups), np.ones(1)
        if self.familiarity_ is None:
            scores = self._scores(records)
        else:
            features = self.pipeline_[0].transform(records)
            scores, weights = (
                class_scores(self.pipeline_[1:], features),
                familiarity(self.familiarity_, features),
            )
        if strange := np.count_nonzero(weights < 0.5):
            say_notes(
                [f"{strange:,} of {len(scores):,} are unlike the training data, and so get nearly even odds."]
            )
        return softmax(weights[:, None] * scores.astype(np.float64) / self.temperature_, axis=1)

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
        from seqkern.data.trained import sequences_for

        check_is_fitted(self)
        X = sequences_for(self, X)
        trained_rate = self.sample_rate_ or audio.DEFAULT_RATE

        def array_rate() -> int:
            return (
                sample_rate
                or self.array_rate_
                or (assumed_rate(trained_rate) if self.audible_ else trained_rate)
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

    def _scores(self, X: Sequences) -> Array:
        records = self.records(X)
        try:
            scores = class_scores(self.pipeline_, records)
            if hasattr(self, "_unsealed_file") and scores.shape != (len(records), len(self.classes_)):
                raise ValueError("its steps don't give a score for each class")
        except Exception as error:
            # A format 1 file has no checksum, so an edit may show only now, and as any kind of error.
            if isinstance(error, SeqkernError | MemoryError) or not hasattr(self, "_unsealed_file"):
                raise
            raise SeqkernError(f"{self._unsealed_file} is damaged, or was edited ({error}).") from error
        return scores


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted model to one file, which holds numbers and names but no code.

    The file appears whole or not at all.

    Parameters
    ----------
    model : Model, Pipeline or estimator
        Made of seqkern's estimators, and of those that `register` was given.
    path : str or path
        The file to write.

    Examples
    --------
    >>> seqkern.save_model(seqkern.train(X, y, method="vq"), "strokes.seqkern")
    """
    storage.save(model, Path(path))


def load_model(path: str | Path) -> Any:
    """Read what ``seqkern train`` or `save_model` wrote, in this or an earlier release.

    No code in the file, or named by it, is run.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    Model, Pipeline or estimator
        Whatever was saved.

    Examples
    --------
    >>> _ = seqkern.train(X, y, method="vq", out="strokes.seqkern")
    >>> seqkern.load_model("strokes.seqkern").classes_.tolist()
    ['down', 'up']
    """
    model = storage.load(Path(path))
    if not hasattr(model, "fit"):
        raise SeqkernError(f"{path} is a seqkern file, but not a model.")
    if isinstance(model, Model) and not storage.is_sealed(Path(path)):
        model._unsealed_file = str(path)
    return model
