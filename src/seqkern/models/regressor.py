"""A trained method that predicts numbers, with intervals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from seqkern.core.base import SequenceRegressor
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Seed
from seqkern.core.records import Array, Sequences
from seqkern.methods.catalogue import Step
from seqkern.models.calibration import Intervals, error_range
from seqkern.models.model import Assessment, TrainedMethod, say_unfamiliar
from seqkern.models.pools import speaker_pools

if TYPE_CHECKING:
    from seqkern.corpus.corpus import Corpus


class RegressionModel(TrainedMethod, SequenceRegressor):
    """A method's fitted steps for numbers, with 90% prediction intervals from held-out speakers.

    Get one from `train` with `regress`, or from `load_model`. For a sequence that is unlike the training data, the
    interval widens until it holds the range of the training values.

    Parameters
    ----------
    steps : list of dict
        Each has a `name`, the estimator to `use`, and optionally its `params`. The last is a regressor.
    sample_rate : int, optional
        The rate at which audio is analysed, in Hz. By default the training data settles it.
    n_folds : int, default=3
        The number of folds that the intervals are learned on. `KernelSumRidge` needs none.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the steps.

    Attributes
    ----------
    targets_ : list of str
        The names of what is predicted.
    pipeline_ : Pipeline
        The fitted steps.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` with their `protocol`.

    Examples
    --------
    >>> model = seqkern.train(X, [x[-1, 0] for x in X], speakers, method="mean-svm", regress="end")
    >>> low, high = model.predict_interval(X[:2])
    >>> (low < model.predict(X[:2])).tolist()
    [True, True]
    """

    unfamiliar_gets = "a wide interval"

    def __init__(
        self,
        steps: Sequence[dict[str, Any] | Step],
        *,
        sample_rate: Count | None = None,
        n_folds: Count = 3,
        random_state: Seed = 0,
    ) -> None:
        self.steps = steps
        self.sample_rate = sample_rate
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: "Sequences | Corpus", y: Any = None) -> Self:
        """Fit the steps on all the data, and learn the intervals from held-out parts of it.

        Parameters
        ----------
        X : list of sequences, or Corpus
            Anything that `make_corpus` takes, or what it gives.
        y : array of shape (n_sequences,) or (n_sequences, n_targets), optional
            The values. A corpus that has targets brings its own.

        Returns
        -------
        self
        """
        from seqkern.corpus.targets import target_names
        from seqkern.models.descriptions import held_out_record

        corpus = self._training_corpus(X)
        if y is None and not corpus.targets:
            raise SeqkernError("Regression needs the sequences' values as y.")
        given = np.squeeze(corpus.labels, axis=(1,) * (len(corpus.targets) == 1)) if y is None else y
        values = self._targets(given, len(corpus))
        self.targets_ = list(corpus.targets) or target_names(True, y)
        held_out = self._fit_steps(corpus, values, np.arange(values.shape[1]), self.n_folds)
        people = speaker_pools(corpus.table["speaker"].to_numpy()[held_out.rows])
        self.intervals_ = vars(Intervals.learn(held_out.scores, values[held_out.rows], people))
        self.means_ = values.mean(axis=0)
        self.range_ = self.means_ + error_range(values - self.means_)
        self.about_ |= held_out_record(
            corpus, self.pipeline_, held_out.rows, values, held_out.scores, self.targets_
        )
        return self

    def predict(self, X: Any, sample_rate: int | None = None) -> Array:
        """Give each sequence's values.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            Paths, `Waveform` records, ``(samples, rate)`` pairs or frames; or one file, folder or manifest.
        sample_rate : int, optional
            The rate of audio that is given as plain arrays, in Hz.

        Returns
        -------
        array of shape (n_sequences,) or (n_sequences, n_targets)
        """
        return self._answers(X, sample_rate)[0]

    def predict_interval(self, X: Any, sample_rate: int | None = None) -> tuple[Array, Array]:
        """Give the intervals that hold a new speaker's true values nine times in ten.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.

        Returns
        -------
        low, high : array
            Each has the shape that `predict` gives.
        """
        _, low, high = self._answers(X, sample_rate)
        return low, high

    def decide(self, assessment: Assessment) -> tuple[Array, Array]:
        """Turn what `assess` gave into answers.

        Parameters
        ----------
        assessment : Assessment
            Of sequences, or pooled.

        Returns
        -------
        values : array of shape (n_sequences, n_targets)
        ends : array of shape (2, n_sequences, n_targets)
            The intervals' low and high ends.
        """
        trust = assessment.trust[:, None]
        ends = Intervals(**self.intervals_).ends(assessment.scores, assessment.sizes)
        widest = np.array([np.minimum(ends[0], self.range_[0]), np.maximum(ends[1], self.range_[1])])
        return assessment.scores, trust * ends + (1 - trust) * widest

    def _answers(self, X: Any, sample_rate: int | None) -> list[Array]:
        assessment = self.assess(X, sample_rate)
        say_unfamiliar(assessment.unfamiliar.sum(), len(assessment.trust), self.unfamiliar_gets)
        values, ends = self.decide(assessment)
        return [self._shaped(each) for each in (values, *ends)]
