"""A model that finds and labels events, learned from annotated recordings."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.fft
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from seqkern.core.base import Estimator
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Seed, Whole, check_parameters
from seqkern.core.records import Array
from seqkern.detection.network import RANGE
from seqkern.detection.proposing import Proposal
from seqkern.detection.streams import MelFrames, PooledFrames
from seqkern.methods.adapters import scores_of
from seqkern.models.calibration import Calibration

if TYPE_CHECKING:
    from seqkern.corpus.annotations import AnnotatedRecordings

N_BANDS, N_CEPSTRA = 40, 20
# How much the perceptron's mean log-probability counts, beside the kernels'.
_EVIDENCE = 1.0


class EventModel(Estimator):
    """Finds and labels events in long recordings, or in long series of frames.

    Get one from `train` with ``events=True``, and use it with `detect` or `Detector`. A perceptron says which part
    of which event each frame lies in, and Viterbi's search, with durations from the training data, cuts the stream
    into events, which may touch. A sum of kernels like `auto`'s then labels each cut, or drops it as background.

    Parameters
    ----------
    n_copies : int, default=1
        How many degraded copies of each recording it trains on as well, to hold up under noise.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The events' labels.
    sample_rate_ : int or None
        The rate at which audio is analysed; None for a model of frames.
    rate_ : float
        Samples or frames a second. For a series whose times count frames, it is 1.
    hop_ : int
        How many of those lie between one step of the search and the next.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` on true cuts.

    Examples
    --------
    >>> seqkern.EventModel(n_copies=0)
    EventModel(n_copies=0)
    """

    def __init__(self, *, n_copies: Whole = 1, random_state: Seed = 0) -> None:
        self.n_copies = n_copies
        self.random_state = random_state

    def fit(self, X: "AnnotatedRecordings", y: Any = None) -> Self:
        """Learn from annotated recordings, in which all unlabelled time is background.

        Parameters
        ----------
        X : AnnotatedRecordings
            The recordings and their events, as `train` reads them.
        y : ignored
            The labels are in `X`.

        Returns
        -------
        self
        """
        from seqkern.detection import learning
        from seqkern.models.descriptions import training_hashes, training_record

        check_parameters(self)
        corpus, rng = X.corpus, np.random.default_rng(self._seed)
        self.classes_ = np.unique([event.label for events in X.events for event in events])
        if sum(map(len, X.events)) < learning.FEWEST_EVENTS:
            raise SeqkernError(
                f"{corpus.title} has too few events to learn from. It takes {learning.FEWEST_EVENTS} or more."
            )
        self.columns_ = corpus.columns
        self.sample_rate_, self.rate_, self.hop_, self.scaling_ = learning.choose_framing(X)
        takes = learning.framed(X, self, rng)
        self.search_ = learning.learn_search(takes, self, self._seed)
        self.pipeline_, self.calibration_, held_out = learning.learn_labelling(takes, self, rng)
        self.training_hashes_ = training_hashes(corpus.table)
        self.about_ = held_out | training_record(corpus)
        return self

    def describe(self) -> str:
        """Say what the model is, what it was trained on and how it scored, as `seqkern inspect` does.

        Returns
        -------
        str
        """
        from seqkern.models.descriptions import describe_event_model

        check_is_fitted(self)
        return describe_event_model(self)

    def _framer(self) -> MelFrames | PooledFrames:
        if self.sample_rate_:
            return MelFrames(self.sample_rate_, self.hop_, N_BANDS)
        return PooledFrames(self.hop_, self.scaling_)

    def _cut(self, frames: Array) -> Array:
        """An event's frames as the kernels see them: for audio, cepstra that its level doesn't change."""
        if not self.sample_rate_:
            return frames
        return scipy.fft.dct(np.maximum(frames - frames.max(), -RANGE), norm="ortho")[:, :N_CEPSTRA]

    def _probabilities(self, proposals: list[Proposal]) -> Array:
        """For each, that of the background and then those of the classes."""
        shares = np.full((len(proposals), 1 + len(self.classes_)), 1e-9)
        if self.pipeline_ is not None:
            scores = scores_of(self.pipeline_, [self._cut(proposal.frames) for proposal in proposals])
            shares[:, self.pipeline_[-1].classes_] += Calibration(**self.calibration_).probabilities(scores)
        return softmax(
            np.log(shares) + _EVIDENCE * np.array([proposal.evidence for proposal in proposals]), axis=1
        )
