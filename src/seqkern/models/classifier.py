"""A trained method with calibrated probabilities: what `train` gives, and what a model file holds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from seqkern.core.base import SequenceClassifier
from seqkern.core.parameters import Count, Seed
from seqkern.core.records import Array, Sequences
from seqkern.core.tasks import Classification
from seqkern.methods.catalogue import Step
from seqkern.models.calibration import Calibration, decided
from seqkern.models.model import Assessment, TrainedMethod, say_unfamiliar
from seqkern.models.pools import Pools, for_sizes, speaker_pools

if TYPE_CHECKING:
    from seqkern.corpus.corpus import Corpus


class Model(TrainedMethod, SequenceClassifier):
    """A method's fitted steps, front end included, with probabilities calibrated on held-out speakers.

    Get one from `train` or `load_model`. The probabilities keep the order of the scores, so the likeliest class is
    the label, unless a `sensitivity` was asked for. For a sequence that is unlike the training data, they are drawn
    towards even.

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
    positive : str, optional
        Of two classes, the one that `sensitivity` is for.
    sensitivity : float, optional
        Label by the threshold that gave this share of `positive` on held-out training data.
    n_folds : int, default=3
        The number of folds that probabilities are calibrated on. `KernelSumSVM` needs none, since it gives each
        speaker's held-out scores in closed form.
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
        What the scores' gaps to the best are divided by.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` with their `protocol`.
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

    def __init__(
        self,
        steps: Sequence[dict[str, Any] | Step],
        *,
        sample_rate: Count | None = None,
        balanced: bool = True,
        adapt: str | None = None,
        positive: str | None = None,
        sensitivity: Annotated[float, Field(gt=0, lt=1)] | None = None,
        n_folds: Count = 3,
        random_state: Seed = 0,
    ) -> None:
        self.steps = steps
        self.sample_rate = sample_rate
        self.balanced = balanced
        self.adapt = adapt
        self.positive = positive
        self.sensitivity = sensitivity
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: "Sequences | Corpus", y: Any = None) -> Self:
        """Fit the steps on all the data, and calibrate them on held-out parts of it.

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
        from seqkern.corpus.groups import for_adapting
        from seqkern.metrics.answers import Question, held_out_threshold
        from seqkern.metrics.two_classes import positive_class
        from seqkern.models.descriptions import held_out_record

        corpus, task = self._training_corpus(X), Classification("uar" if self.balanced else "accuracy")
        labels = task.parse(corpus.labels if y is None else y, len(corpus))
        corpus = for_adapting(corpus, self.adapt) if self.adapt else corpus
        self._index_classes(labels)
        question = Question(None, positive_class(labels, self.positive, self.sensitivity), self.sensitivity)
        held_out = self._fit_steps(corpus, labels, self.classes_, self.n_folds)
        targets = held_out.columns_of(labels[held_out.rows])
        people = speaker_pools(corpus.table["speaker"].to_numpy()[held_out.rows], targets)
        self.calibration_ = vars(calibration := Calibration.learn(held_out.scores, targets, task, people))
        self.thresholds_ = self.sensitivity and [
            held_out_threshold(calibration, held_out, pools, labels, question)
            for pools in (Pools.of(held_out.rows), people)
        ]
        ones = np.ones(len(targets))
        answers = self.decide(Assessment(held_out.scores, ones, ones, ones))[0] if len(targets) else targets
        self.about_ |= held_out_record(corpus, self.pipeline_, held_out.rows, labels, answers)
        return self

    @property
    def unfamiliar_gets(self) -> str:
        """What becomes of a sequence that is unlike the training data, in words."""
        return "no answer" if self.thresholds_ else "nearly even odds"

    @property
    def temperature_(self) -> float:
        """What the scores' gaps to the best are divided by."""
        return self.calibration_["single"][0]

    def decide(self, assessment: Assessment) -> tuple[Array, Array]:
        """Turn what `assess` gave into answers.

        Parameters
        ----------
        assessment : Assessment
            Of sequences, or pooled.

        Returns
        -------
        labels : array of shape (n_sequences,)
        probabilities : array of shape (n_sequences, n_classes)
        """
        calibration = Calibration(**self.calibration_)
        probabilities = calibration.probabilities(assessment.scores, assessment.sizes, assessment.trust)
        if not self.thresholds_:
            scores = calibration.moved(assessment.scores, assessment.sizes)
            return Classification().decode(scores, self.classes_), probabilities
        single, pooled = self.thresholds_
        thresholds = for_sizes(single, pooled, assessment.sizes, calibration.usual_size)[:, 0]
        labels = decided(probabilities, self.classes_, str(self.positive), thresholds)
        withheld = assessment.unfamiliar
        return np.where(withheld, None, labels) if withheld.any() else labels, probabilities  # type: ignore[call-overload]

    def predict(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Array:
        """Give each sequence's label.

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
        return self.decide(self.assess(X, sample_rate, groups))[0]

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
        assessment = self.assess(X, sample_rate, groups)
        say_unfamiliar(assessment.unfamiliar.sum(), len(assessment.trust), self.unfamiliar_gets)
        return self.decide(assessment)[1]
