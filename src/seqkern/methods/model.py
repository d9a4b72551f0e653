"""A trained method with calibrated probabilities: what `seqkern train` saves."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from seqkern import storage
from seqkern.errors import SeqkernError
from seqkern.estimators import SequenceClassifier
from seqkern.methods.building import build_pipeline, build_step
from seqkern.methods.catalogue import Step, shared_count
from seqkern.methods.foreign import class_scores
from seqkern.parameters import Count, Seed
from seqkern.sequences import Array, Sequences, speakers_of, take
from seqkern.splits import class_weights, inner_folds


class Model(SequenceClassifier):
    """A method's steps, front end included, and one temperature fitted on held-out folds.

    Dividing all scores by one number keeps their order, so the likeliest class is always the label.

    Attributes:
        pipeline_: The fitted steps.
        temperature_: What the scores are divided by.
        heard_: Short hashes of the training recordings and speakers, where the trainer gave them, so that
            scoring can report an overlap.
    """

    def __init__(
        self,
        steps: list[dict[str, Any]],
        *,
        sample_rate: Count | None = None,
        balanced: bool = True,
        n_folds: Count = 3,
        random_state: Seed = 0,
    ) -> None:
        self.steps = steps
        self.sample_rate = sample_rate
        self.balanced = balanced
        self.n_folds = n_folds
        self.random_state = random_state

    def predict_proba(self, X: Sequences) -> Array:
        """`(n_sequences, n_classes)`, in the order of `classes_`."""
        return softmax(self.class_scores(X).astype(np.float64) / self.temperature_, axis=1)

    def _fit(self, X: Sequences, targets: Array) -> None:
        context = {"sample_rate": self.sample_rate, "random_state": self.random_state}
        steps = [Step(**step) for step in self.steps]
        first = shared_count(steps)
        labels = self.classes_[targets]
        front = [(step.name, build_step(step, context)) for step in steps[:first]]
        for _, transformer in front:
            X = transformer.fit_transform(X)

        held_out = np.full((len(X), len(self.classes_)), -np.inf)
        for train, test in inner_folds(targets, speakers_of(X), self.n_folds, self.random_state):
            fitted = build_pipeline(steps[first:], context).fit(take(X, train), labels[train])
            held_out[np.ix_(test, np.unique(targets[train]))] = class_scores(fitted, take(X, test))
            del fitted

        self.pipeline_ = build_pipeline(steps[first:], context).fit(X, labels)
        self.pipeline_.steps[:0] = front
        self.temperature_ = fit_temperature(held_out, targets, self.balanced)
        self.heard_: dict[str, Array] = {"recordings": fingerprints([]), "speakers": fingerprints([])}

    def _scores(self, X: Sequences) -> Array:
        return class_scores(self.pipeline_, X)


def fit_temperature(scores: Array, targets: Array, balanced: bool = True) -> float:
    """The divisor of held-out `scores` with the least cross-entropy. -inf marks a class that a fold lacked."""
    from scipy.optimize import minimize_scalar

    usable = np.isfinite(scores[np.arange(len(targets)), targets])
    if not usable.any():
        return 1.0
    scores, targets = scores[usable], targets[usable]
    known = np.isfinite(scores)
    weights = class_weights(targets) if balanced else np.full(len(targets), 1 / len(targets))
    # As in Platt's scaling, the targets keep a little doubt, or data with no errors would give certainty.
    doubt = 1 / (len(targets) + 2)
    wanted = doubt * known / known.sum(axis=1, keepdims=True)
    wanted[np.arange(len(targets)), targets] += 1 - doubt
    gaps = scores - scores.max(axis=1, keepdims=True)
    scale = float(-gaps[known].mean()) or 1.0

    def cross_entropy(log_temperature: float) -> float:
        log_probabilities = log_softmax(gaps / (scale * np.exp(log_temperature)), axis=1)
        return -weights @ (wanted * np.where(known, log_probabilities, 0)).sum(axis=1)

    return scale * float(np.exp(minimize_scalar(cross_entropy, bounds=(-10, 6), method="bounded").x))


def fingerprints(texts: Iterable[str]) -> Array:
    """64-bit hashes, so that a model file can recognise its speakers without listing them."""
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, dtype="<u8")


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted model, pipeline or estimator of this project to one file, atomically."""
    storage.save(model, Path(path))


def load_model(path: str | Path) -> Any:
    """Read what `seqkern train` or `save_model` wrote. No code in or named by the file is run."""
    model = storage.load(Path(path))
    if not hasattr(model, "fit"):
        raise SeqkernError(f"{path} is a seqkern file, but not a model.")
    return model
