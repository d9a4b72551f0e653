"""The least-squares SVM and ridge regression, each on a weighted sum of kernels."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from seqkern.classifiers.hyperparameters import ClassWeight, Grid, Setting, example_weights
from seqkern.classifiers.kernel_sum import KernelSum, originals, weighted_sum
from seqkern.classifiers.kernel_weights import HeldOutProblem, HeldOutRegression, only_separated_by
from seqkern.core.base import SequenceClassifier, SequenceRegressor
from seqkern.core.folds import held_out_groups, learnable, value_bands
from seqkern.core.parameters import Count, Positive, Seed, Share
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences


class KernelSumSVM(KernelSum, SequenceClassifier):
    """A least-squares SVM, one class against the rest, on a weighted sum of linear kernels.

    Each sequence is one vector, or a dict of vectors that are called its views. A view's kernel is centred and
    scaled to a mean diagonal of one. C and the views' weights are chosen by the log-loss that each training
    sequence would have had if its speaker had been left out, which this SVM gives in closed form. Without
    speakers, each sequence is left out together with its copies.

    Parameters
    ----------
    C : float or sequence of float, default=(1.0, 1000.0)
        The penalty on errors, or the range to choose it from.
    view_weights : float or sequence of float, default=(0.02, 50.0)
        The range of the factor on each view's weight. With one number, the weights stay as `priors` has them.
    priors : dict, optional
        The weights that some views start from, by name. The others start from 1.
    last_resort : sequence of str, default=("level",)
        Views that are used only if they tell two classes apart that no other view does. `notes` then says so.
    standardize : bool or sequence of str, default=False
        Give every feature in a view the same variance: in all views, in none, or in those named.
    bound : float or None, default=4.0
        No standardised value may lie more deviations than this from the mean. A feature that hardly varied in
        training could otherwise outweigh all the others.
    copy_weight : float, default=0.1
        How much a degraded copy counts, beside its original's 1.
    class_weight : {"balanced"} or None, default="balanced"
        "balanced" gives every class the same total penalty, and None gives every sequence the same.
    metric : {"uar", "accuracy"}, default="uar"
        Whether the log-loss counts every class the same, or every sequence.
    max_exact : int, default=5000
        The most sequences whose Gram matrix is formed. Past it, conjugate gradients solve from the vectors.
    random_state : int, RandomState or None, default=0
        Seeds the sample of 1,000 sequences on which settings are chosen, where there are more.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    chosen_ : dict
        C, and each view's share of the kernel.
    coef_ : array of shape (n_features, n_classes)
        The weights for the scaled views, end to end.

    Examples
    --------
    >>> views = seqkern.Views(n_subspaces=2).fit_transform(X)
    >>> seqkern.KernelSumSVM().fit(views, y).predict(views[:2]).tolist()
    ['up', 'down']
    """

    def __init__(
        self,
        C: Grid = (1.0, 1000.0),
        *,
        view_weights: Grid = (0.02, 50.0),
        priors: dict[str, Positive] | None = None,
        last_resort: Sequence[str] = ("level",),
        standardize: bool | Sequence[str] = False,
        bound: Positive | None = 4.0,
        copy_weight: Share = 0.1,
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        max_exact: Count = 5000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.view_weights = view_weights
        self.priors = priors
        self.last_resort = last_resort
        self.standardize = standardize
        self.bound = bound
        self.copy_weight = copy_weight
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

    @property
    def notes(self) -> list[str]:
        return [
            f"Only the recordings' {view} tells {' from '.join(pair)}, so the model uses it. Check that it belongs "
            "to the classes, and not to how they were recorded."
            for view, pair in getattr(self, "last_resorts_", {}).items()
        ]

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        problem = self._problem(examples, targets)
        chosen = self._tuned(problem, grams)
        self.last_resorts_: dict[str, list[str]] = {}
        judged = originals(examples) & (problem.worth > 0)
        for name in sorted(grams.keys() - chosen["weights"].keys()):
            others = problem.scores(weighted_sum(grams, chosen))
            candidate = problem.scores(chosen["C"] * grams[name])
            if pairs := only_separated_by(candidate[judged], others[judged], targets[judged]):
                self.last_resorts_[name] = [str(self.classes_[target]) for target in pairs[0]]
        return self._tuned(problem, grams, list(self.last_resorts_)) if self.last_resorts_ else chosen

    def _problem(self, X: Sequences, targets: Array) -> HeldOutProblem:
        groups = held_out_groups(targets, X)
        worth = self._by_copy(X) * example_weights(targets, "balanced" if self.metric == "uar" else None)
        # One speaker's sequences err together, so a group counts as one observation.
        worth *= learnable(targets, groups) * (groups.max() + 1) / worth.sum()
        return HeldOutProblem(self._goals(targets), self._penalties(X, targets), worth, groups)

    def _penalties(self, X: Sequences, targets: Array) -> Array:
        return example_weights(targets, self.class_weight) * self._by_copy(X)

    def _strata(self, targets: Array) -> Array:
        return targets

    @property
    def _samples_evenly(self) -> bool:
        return self.metric == "uar"

    def _goals(self, targets: Array) -> Array:
        return np.eye(len(self.classes_))[targets] - 1 / len(self.classes_)


class KernelSumRidge(KernelSum, SequenceRegressor):
    """Ridge regression on a weighted sum of linear kernels: `KernelSumSVM` for numbers.

    Each sequence is one vector, or a dict of vectors that are called its views. C and the views' weights are chosen
    by the squared error that each training sequence would have had if its speaker had been left out. Several
    targets are standardised, and share those settings.

    Parameters
    ----------
    C : float or sequence of float, default=(0.1, 1000.0)
        The penalty on errors, or the range to choose it from.
    view_weights : float or sequence of float, default=(0.02, 50.0)
        The range of the factor on each view's weight. With one number, the weights stay as `priors` has them.
    priors : dict, optional
        The weights that some views start from, by name. The others start from 1.
    last_resort : sequence of str, default=("level",)
        Views that are used only if there are no others.
    standardize : bool or sequence of str, default=False
        Give every feature in a view the same variance: in all views, in none, or in those named.
    bound : float or None, default=4.0
        No standardised value may lie more deviations than this from the mean.
    copy_weight : float, default=0.1
        How much a degraded copy counts, beside its original's 1.
    max_stretch : float, default=1.3
        Ridge regression draws its predictions towards the mean, which CCC counts against it. They are stretched
        back to the targets' spread, but by this factor at most, which gives up a tenth of the explained variance
        at most. With 1, the squared error is least.
    max_exact : int, default=5000
        The most sequences whose Gram matrix is formed. Past it, conjugate gradients solve from the vectors.
    random_state : int, RandomState or None, default=0
        Seeds the sample of 1,000 sequences on which settings are chosen, where there are more.

    Attributes
    ----------
    chosen_ : dict
        C, and each view's share of the kernel.
    stretch_ : array of shape (n_targets,)
        The factor by which each target's predictions are stretched.

    Examples
    --------
    >>> vectors, ends = seqkern.SplitAverage().transform(X), [x[-1, 0] for x in X]
    >>> seqkern.KernelSumRidge().fit(vectors, ends).score(vectors, ends) > 0.95
    True
    """

    def __init__(
        self,
        C: Grid = (0.1, 1000.0),
        *,
        view_weights: Grid = (0.02, 50.0),
        priors: dict[str, Positive] | None = None,
        last_resort: Sequence[str] = ("level",),
        standardize: bool | Sequence[str] = False,
        bound: Positive | None = 4.0,
        copy_weight: Share = 0.1,
        max_stretch: Annotated[float, Field(ge=1)] = 1.3,
        max_exact: Count = 5000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.view_weights = view_weights
        self.priors = priors
        self.last_resort = last_resort
        self.standardize = standardize
        self.bound = bound
        self.copy_weight = copy_weight
        self.max_stretch = max_stretch
        self.max_exact = max_exact
        self.random_state = random_state

    def _targets(self, y: Any, n_sequences: int) -> Array:
        targets = super()._targets(y, n_sequences)
        self.centre_, self.spread_ = targets.mean(axis=0), targets.std(axis=0)
        return targets

    def _goals(self, targets: Array) -> Array:
        return (targets - self.centre_) / np.where(self.spread_ > 0, self.spread_, 1)

    def _finished(self, scores: Array) -> Array:
        return self.centre_ + self.spread_ * self.stretch_ * scores

    def _penalties(self, X: Sequences, targets: Array) -> Array:
        return self._by_copy(X)

    def _strata(self, targets: Array) -> Array:
        return value_bands(targets)

    def _problem(self, X: Sequences, targets: Array) -> HeldOutProblem:
        groups, weights = held_out_groups(np.zeros(len(X)), X), self._by_copy(X)
        # One speaker's sequences err together, so a group counts as one observation.
        return HeldOutRegression(
            self._goals(targets), weights, weights * (groups.max() + 1) / weights.sum(), groups
        )

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        problem = self._problem(examples, targets)
        chosen = self._tuned(problem, grams)
        spread = problem.scores(weighted_sum(grams, chosen))[originals(examples)].std(axis=0)
        self.stretch_ = 1 / spread.clip(1 / self.max_stretch, 1)
        return chosen
