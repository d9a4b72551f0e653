"""The leaderboard's peers, as steps of a method. They need the `bench` extra."""

import logging
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from seqkern.core.arrays import frame_arrays, vector_matrix
from seqkern.core.base import SequenceClassifier, StatelessTransformer
from seqkern.core.folds import inner_folds
from seqkern.core.records import Array, Sequences, with_data
from seqkern.io.audio.waveforms import samples_of


class ComParE(StatelessTransformer):
    """openSMILE's 6,373 ComParE 2016 functionals."""

    def __init__(self, sample_rate: int = 16000) -> None:
        self.sample_rate = sample_rate

    def transform(self, X: Sequences) -> Any:
        import opensmile

        smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)
        vectors = [smile(samples_of(item, self.sample_rate), self.sample_rate).ravel() for item in X]
        return with_data(X, np.nan_to_num(vectors), "vector")  # A clip that is too short gets NaN.


class LinearSVM(SequenceClassifier):
    """scikit-learn's linear SVM on standardised features, with balanced classes and C from speaker folds."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        svm = make_pipeline(StandardScaler(), SVC(kernel="linear", class_weight="balanced", break_ties=True))
        folds = inner_folds(targets, X, 3, self.random_state)
        self.search_ = GridSearchCV(
            svm, {"svc__C": [1e-4, 1e-3, 1e-2]}, scoring="balanced_accuracy", cv=folds
        )
        self.search_.fit(vector_matrix(X), targets)

    def _scores(self, X: Sequences) -> Array:
        scores = self.search_.decision_function(vector_matrix(X))
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


class HmmlearnClassifier(SequenceClassifier):
    """One left-to-right `hmmlearn.GMMHMM` a class, started from equal segments."""

    def __init__(self, n_states: int = 5, n_mix: int = 2, max_iter: int = 10, random_state: int = 0) -> None:
        self.n_states = n_states
        self.n_mix = n_mix
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        arrays = frame_arrays(X)
        members = (np.flatnonzero(targets == target) for target in range(len(self.classes_)))
        self.models_ = [self._train([arrays[index].astype(float) for index in own]) for own in members]

    def _train(self, arrays: list[Array]) -> Any:
        from hmmlearn.hmm import GMMHMM
        from sklearn.mixture import GaussianMixture

        frames = np.concatenate(arrays)
        states = np.concatenate([np.arange(len(a)) * self.n_states // len(a) for a in arrays])
        start = {"covariance_type": "diag", "reg_covar": 1e-2, "random_state": self.random_state}
        mixtures = [
            GaussianMixture(self.n_mix, **start).fit(frames[states == s]) for s in range(self.n_states)
        ]
        # The prior keeps variances from collapsing.
        model = GMMHMM(self.n_states, self.n_mix, n_iter=self.max_iter, init_params="", covars_weight=1e-2)
        model.startprob_ = np.eye(self.n_states)[0]
        allowed = np.eye(self.n_states) + np.eye(self.n_states, k=1)
        model.transmat_ = allowed / allowed.sum(axis=1, keepdims=True)
        model.weights_ = np.array([mixture.weights_ for mixture in mixtures])
        model.means_ = np.array([mixture.means_ for mixture in mixtures])
        model.covars_ = np.array([mixture.covariances_ for mixture in mixtures])
        return model.fit(frames, [len(a) for a in arrays])

    def _scores(self, X: Sequences) -> Array:
        return np.array([[model.score(frames) for model in self.models_] for frames in frame_arrays(X)])
