"""The least-squares SVM and ridge regression, each on a weighted sum of linear kernels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from seqkern.classifiers.hyperparameters import (
    ClassWeight,
    Grid,
    Setting,
    class_sample,
    example_weights,
    growing_subsets,
    listed,
)
from seqkern.classifiers.kernel_ridge import (
    HeldOutProblem,
    HeldOutRegression,
    choose_weights,
    combine_rows,
    only_separated_by,
    solve_exactly,
    solve_iteratively,
)
from seqkern.core.arrays import contents, vector_matrix
from seqkern.core.base import SequenceClassifier, SequenceEstimator, SequenceRegressor
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import groups_of, held_out_groups, inner_folds, learnable, value_bands
from seqkern.core.parameters import Count, Positive, Seed, Share, check_parameters, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences, records_of, take
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.kernels.vectors import BLOCK_ROWS, rescale, symmetric_products, unit_scaling

MAX_TUNING_EXAMPLES = 1000
# Scaled vectors by view, in blocks of rows.
_Blocks: TypeAlias = dict[str, list[Array]]


class KernelSum(SequenceEstimator):
    """Subclasses say what the scores should be (`_responses`), what an error costs, and how to `_choose` settings."""

    C: Grid
    view_weights: Grid
    priors: dict[str, float] | None
    last_resort: Sequence[str]
    standardize: bool | Sequence[str]
    bound: float | None
    copy_weight: float
    max_exact: int

    def fit_and_study(self, X: Sequences, y: Any, test: Sequences = ()) -> dict[str, Any]:
        """Fit, and use the Gram matrix to give what would otherwise take many more fits.

        Parameters
        ----------
        X : list of sequences
            As for `fit`.
        y : array
            As for `fit`.
        test : list of sequences, optional
            Further sequences to score.

        Returns
        -------
        dict
            "inner" has training "rows", and the "scores" that they get when their speaker is left out. The others
            are scores of `test`: by view, "alone" and "without" it, and as a learning "curve", from the numbers of
            speakers or sequences in "sizes". Past `max_exact` sequences, there is only "inner", for a fifth of them.
        """
        check_parameters(self)
        targets = self._targets(y, len(X))  # type: ignore[attr-defined]
        if (solved := self._solve(X, targets)) is None:
            return self._one_fold(X, targets)
        (views, gram), problem = solved, self._problem(X, targets)
        judged = np.flatnonzero(originals(X) & (problem.loss_weights > 0))
        with one_blas_thread():
            found = {"inner": {"rows": judged, "scores": self._finished(problem.scores(gram)[judged])}}
        if len(test) == 0:
            return found
        sizes, duals = self._with_fewer_groups(problem, gram, self._strata(targets))
        weights = self._coefficients(views, duals)
        ends = np.cumsum([len(self.means_[name]) for name in sorted(self.shares_)])[:-1]

        def score_parts(block: Array) -> list[Array]:
            pairs = zip(np.split(block, ends, axis=1), np.split(self.coef_, ends), strict=True)
            return [block @ weights + duals.sum(axis=0), *(view @ coef for view, coef in pairs)]

        curve, *parts = map(np.vstack, zip(*self._by_block(test, score_parts), strict=True))
        by_view, whole = dict(zip(sorted(self.shares_), parts, strict=True)), sum(parts) + self.intercept_
        return found | {
            "alone": {
                name: self._finished(part / max(self.shares_[name], 1e-6) + self.intercept_)
                for name, part in by_view.items()
            },
            "without": {name: self._finished(whole - part) for name, part in by_view.items()},
            "curve": [self._finished(scores) for scores in np.split(curve, len(sizes), axis=1)],
            "sizes": sizes,
        }

    def vectors(self, X: Sequences) -> Array:
        """Give the vectors whose inner products are the fitted kernel.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences, n_features)
            The scaled and weighted views, end to end.
        """
        return np.vstack(list(self._by_block(X, np.asarray)))

    def _responses(self, targets: Array) -> Array:
        raise NotImplementedError

    def _penalties(self, X: Sequences, targets: Array) -> Array:
        raise NotImplementedError

    def _strata(self, targets: Array) -> Array:
        """What a sample of the training data should have some of each of."""
        raise NotImplementedError

    def _problem(self, X: Sequences, targets: Array) -> HeldOutProblem:
        raise NotImplementedError

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        raise NotImplementedError

    @property
    def _samples_evenly(self) -> bool:
        """Even shares suit a loss that counts every class the same, and the data's own shares one that doesn't."""
        return False

    def _finished(self, scores: Array) -> Array:
        """Scores in the units of the responses, as the caller wants them."""
        return scores

    def _fit(self, X: Sequences, targets: Array) -> None:
        self._solve(X, targets)

    def _solve(self, X: Sequences, targets: Array) -> tuple[_Blocks, Array] | None:
        """Fit. Where that forms the Gram matrix, give it with the vectors."""
        sample, is_exact = self._tuning_sample(X, self._strata(targets)), len(X) <= self.max_exact
        examples = take(X, sample)
        self._learn_scaling(examples)
        # Each view's Gram matrix is formed once, for choosing the weights and for the solution.
        views = self._scaled_blocks(X if is_exact else examples)
        grams = {name: symmetric_products(rows) for name, rows in views.items()}
        sampled = {name: gram[np.ix_(sample, sample)] for name, gram in grams.items()} if is_exact else grams
        with one_blas_thread():
            self.chosen_ = self._choose(sampled, targets[sample], examples)
        self.shares_: dict[str, float] = self.chosen_["weights"]
        if not is_exact:
            del views
            self.coef_, self.intercept_ = self._iterated_solution(X, targets)
            return None
        gram = weighted_sum(grams, self.chosen_)
        del grams
        dual = solve_exactly(gram, self._responses(targets), self._penalties(X, targets))
        self.coef_, self.intercept_ = self._coefficients(views, dual), dual.sum(axis=0)
        return views, gram

    def _coefficients(self, views: _Blocks, dual: Array) -> Array:
        """The weights for `vectors` that a dual solution stands for."""
        parts = np.split(dual.astype(np.float32), range(BLOCK_ROWS, len(dual), BLOCK_ROWS))

        def of_view(name: str) -> Array:
            products = (part.T @ rows for part, rows in zip(parts, views[name], strict=True))
            return np.float32(self.chosen_["C"] * self.shares_[name] ** 0.5) * combine_rows(products)

        return np.vstack(list(thread_map(of_view, sorted(self.shares_))))

    def _iterated_solution(self, X: Sequences, targets: Array) -> tuple[Array, Array]:
        # C goes into the vectors, so that the intercept's penalty is the same as in tuning.
        scale = np.float32(np.sqrt(self.chosen_["C"]))
        dual = solve_iteratively(
            self._by_block(X, lambda block: scale * block),
            self._responses(targets),
            self._penalties(X, targets),
        )
        weights = (self.chosen_["C"] * dual).astype(np.float32)
        products = thread_map(lambda some: weights[some].T @ self._rows(X[some]), blocks(len(X), BLOCK_ROWS))
        return combine_rows(products), dual.sum(axis=0)

    def _one_fold(self, X: Sequences, targets: Array) -> dict[str, Any]:
        for train, test in inner_folds(self._strata(targets), X, 5, self._seed)[:1]:
            coef, intercept = self._iterated_solution(take(X, train), targets[train])
            judged = test[originals(take(X, test))]
            return {"inner": {"rows": judged, "scores": self._scores_under(take(X, judged), coef, intercept)}}
        return {}

    def _learn_scaling(self, examples: Sequences) -> None:
        names = sorted(_views(examples)[0])
        found = list(
            thread_map(lambda name: unit_scaling(_view(examples, name), self._standardizes(name)), names)
        )
        self.means_ = {name: mean for name, (mean, _) in zip(names, found, strict=True)}
        self.factors_ = {name: factors for name, (_, factors) in zip(names, found, strict=True)}

    def _scaled_blocks(self, X: Sequences) -> _Blocks:
        def scale(some: slice) -> list[Array]:
            return [self._scaled(X[some], name) for name in self.means_]

        by_view = zip(*thread_map(scale, blocks(len(X), BLOCK_ROWS)), strict=True)
        return dict(zip(self.means_, map(list, by_view), strict=True))

    def _tuning_sample(self, X: Sequences, strata: Array) -> Array:
        """At most about `MAX_TUNING_EXAMPLES` rows, with every class, and with copies beside their originals."""
        ties = groups_of(X, by_speaker=False)
        firsts = np.unique(ties, return_index=True)[1]
        count = max(MAX_TUNING_EXAMPLES * len(firsts) // len(ties), strata.max() + 1)
        classes = strata[firsts] if self._samples_evenly else np.zeros_like(strata[firsts])
        rows = np.flatnonzero(np.isin(ties, class_sample(classes, count, self._seed)))
        # A long chain of overlapping segments is one tie, and may be too large by itself.
        return rows[class_sample(strata[rows], 2 * MAX_TUNING_EXAMPLES, self._seed)]

    def _tuned(self, problem: HeldOutProblem, grams: dict[str, Array], let_in: Sequence[str] = ()) -> Setting:
        names = [*([name for name in grams if name not in self.last_resort] or grams), *let_in]
        priors = np.array([(self.priors or {}).get(name, 1.0) for name in names])
        stacked = np.array([grams[name] for name in names])
        C, shares = choose_weights(problem, stacked, priors, listed(self.C), listed(self.view_weights))
        return {"C": round(C, 3), "weights": dict(zip(names, shares.round(6).tolist(), strict=True))}

    def _with_fewer_groups(
        self, problem: HeldOutProblem, gram: Array, strata: Array
    ) -> tuple[list[int], Array]:
        """For each point of the learning curve, how many groups it has. Their duals lie side by side."""
        sizes, duals = [], []
        for rows in growing_subsets(problem.groups, strata, self._seed):
            duals.append(np.zeros_like(problem.responses))
            duals[-1][rows] = solve_exactly(
                gram[np.ix_(rows, rows)], problem.responses[rows], problem.weights[rows]
            )
            sizes.append(len(np.unique(problem.groups[rows])))
        return sizes, np.hstack(duals)

    def _by_copy(self, X: Sequences) -> Array:
        return np.where(originals(X), 1, self.copy_weight)

    def _standardizes(self, name: str) -> bool:
        return name in self.standardize if isinstance(self.standardize, Sequence) else self.standardize

    def _scaled(self, X: Sequences, name: str, weight: float = 1.0) -> Array:
        bound = self.bound * weight if self.bound and self._standardizes(name) else None
        vectors = _view(X, name, len(self.means_[name]))
        return rescale(vectors, self.means_[name], self.factors_[name] * weight, bound)

    def _rows(self, X: Sequences) -> Array:
        return np.hstack([self._scaled(X, name, self.shares_[name] ** 0.5) for name in sorted(self.shares_)])

    def _by_block(self, X: Sequences, use: Callable[[Array], Any]) -> Iterator[Any]:
        # An empty X still makes one block, so that `_rows` refuses it.
        return thread_map(lambda some: use(self._rows(X[some])), blocks(max(len(X), 1), BLOCK_ROWS))

    def _scores(self, X: Sequences) -> Array:
        return self._scores_under(X, self.coef_, self.intercept_)

    def _scores_under(self, X: Sequences, coef: Array, intercept: Array) -> Array:
        return self._finished(np.vstack(list(self._by_block(X, lambda rows: rows @ coef))) + intercept)


def originals(X: Sequences) -> Array:
    """A mask of the sequences that are not degraded copies."""
    return np.array([record.copy == 0 for record in records_of(X)])


def weighted_sum(grams: dict[str, Array], chosen: Setting) -> Array:
    return chosen["C"] * sum(share * grams[name] for name, share in chosen["weights"].items())


def _views(X: Sequences) -> list[Mapping[str, Array]]:
    """Each sequence's views. A plain vector is the only view of its sequence."""
    return [item if isinstance(item, Mapping) else {"vector": item} for item in contents(X)]


def _view(X: Sequences, name: str, n_features: int | None = None) -> Array:
    views = _views(X)
    if not all(name in item for item in views):
        raise SeqkernError(f"Every sequence needs the view {name!r}.")
    vectors = [item[name] for item in views]
    # Ranks come as bytes, and would otherwise be widened all the way to float64.
    narrow = np.asarray(vectors[0]).dtype == np.uint8
    return vector_matrix(np.array(vectors, np.float32) if narrow else vectors, n_features)


@with_init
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

    # Older models have none.
    last_resorts_: Mapping[str, list[str]] = {}

    C: Grid = (1.0, 1000.0)
    _: KW_ONLY
    view_weights: Grid = (0.02, 50.0)
    priors: dict[str, Positive] | None = None
    last_resort: Sequence[str] = ("level",)
    standardize: bool | Sequence[str] = False
    bound: Positive | None = 4.0
    copy_weight: Share = 0.1
    class_weight: ClassWeight = "balanced"
    metric: Metric = "uar"
    max_exact: Count = 5000
    random_state: Seed = 0

    @property
    def notes(self) -> list[str]:
        return [
            f"Only the recordings' {view} tells {' from '.join(pair)}, so the model uses it. Check that it belongs "
            "to the classes, and not to how they were recorded."
            for view, pair in self.last_resorts_.items()
        ]

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        problem = self._problem(examples, targets)
        chosen = self._tuned(problem, grams)
        needed = {}
        judged = originals(examples) & (problem.loss_weights > 0)
        for name in sorted(grams.keys() - chosen["weights"].keys()):
            others = problem.scores(weighted_sum(grams, chosen))
            candidate = problem.scores(chosen["C"] * grams[name])
            if pairs := only_separated_by(candidate[judged], others[judged], targets[judged]):
                needed[name] = [str(self.classes_[target]) for target in pairs[0]]
        self.last_resorts_ = needed
        return self._tuned(problem, grams, list(needed)) if needed else chosen

    def _problem(self, X: Sequences, targets: Array) -> HeldOutProblem:
        groups = held_out_groups(targets, X)
        loss_weights = self._by_copy(X) * example_weights(
            targets, "balanced" if self.metric == "uar" else None
        )
        # One speaker's sequences err together, so a group counts as one observation.
        loss_weights *= learnable(targets, groups) * (groups.max() + 1) / loss_weights.sum()
        return HeldOutProblem(self._responses(targets), self._penalties(X, targets), loss_weights, groups)

    def _penalties(self, X: Sequences, targets: Array) -> Array:
        return example_weights(targets, self.class_weight) * self._by_copy(X)

    def _strata(self, targets: Array) -> Array:
        return targets

    @property
    def _samples_evenly(self) -> bool:
        return self.metric == "uar"

    def _responses(self, targets: Array) -> Array:
        return np.eye(len(self.classes_))[targets] - 1 / len(self.classes_)


@with_init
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

    C: Grid = (0.1, 1000.0)
    _: KW_ONLY
    view_weights: Grid = (0.02, 50.0)
    priors: dict[str, Positive] | None = None
    last_resort: Sequence[str] = ("level",)
    standardize: bool | Sequence[str] = False
    bound: Positive | None = 4.0
    copy_weight: Share = 0.1
    max_stretch: Annotated[float, Field(ge=1)] = 1.3
    max_exact: Count = 5000
    random_state: Seed = 0

    def _targets(self, y: Any, n_sequences: int) -> Array:
        targets = super()._targets(y, n_sequences)
        self.centre_, self.spread_ = targets.mean(axis=0), targets.std(axis=0)
        return targets

    def _responses(self, targets: Array) -> Array:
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
            self._responses(targets), weights, weights * (groups.max() + 1) / weights.sum(), groups
        )

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        problem = self._problem(examples, targets)
        chosen = self._tuned(problem, grams)
        spread = problem.scores(weighted_sum(grams, chosen))[originals(examples)].std(axis=0)
        self.stretch_ = 1 / spread.clip(1 / self.max_stretch, 1)
        return chosen
