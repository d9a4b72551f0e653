"""Kernel ridge regression on a weighted sum of linear kernels: what the least-squares SVM and the regressor share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from seqkern.classifiers.hyperparameters import Grid, Setting, class_sample, growing_subsets, listed
from seqkern.classifiers.kernel_weights import HeldOutProblem, choose_weights
from seqkern.classifiers.solvers import combine_rows, solve_exactly, solve_iteratively
from seqkern.core.arrays import contents, vector_matrix
from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import groups_of, inner_folds
from seqkern.core.parameters import check_parameters
from seqkern.core.records import Array, Sequences, records_of, take
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.kernels.vectors import BLOCK_ROWS, rescale, symmetric_products, unit_scaling

MAX_TUNING_EXAMPLES = 1000
# Scaled vectors by view, in blocks of rows.
_Blocks: TypeAlias = dict[str, list[Array]]


class KernelSum(SequenceEstimator):
    """Subclasses say what the scores should be (`_goals`), what an error costs, and how to `_choose` settings."""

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
        judged = np.flatnonzero(originals(X) & (problem.worth > 0))
        with one_blas_thread():
            found = {"inner": {"rows": judged, "scores": self._finished(problem.scores(gram)[judged])}}
        if len(test) == 0:
            return found
        sizes, duals = self._with_fewer_groups(problem, gram, self._strata(targets))
        weights = self._coefficients(views, duals)
        ends = np.cumsum([len(self.means_[name]) for name in sorted(self.shares_)])[:-1]

        def study(block: Array) -> list[Array]:
            pairs = zip(np.split(block, ends, axis=1), np.split(self.coef_, ends), strict=True)
            return [block @ weights + duals.sum(axis=0), *(view @ coef for view, coef in pairs)]

        curve, *parts = map(np.vstack, zip(*self._by_block(test, study), strict=True))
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

    def _goals(self, targets: Array) -> Array:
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
        """Scores in the units of the goals, as the caller wants them."""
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
        dual = solve_exactly(gram, self._goals(targets), self._penalties(X, targets))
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
            self._by_block(X, lambda block: scale * block), self._goals(targets), self._penalties(X, targets)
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
        rows = np.flatnonzero(
            np.isin(ties, class_sample(strata[firsts] * self._samples_evenly, count, self._seed))
        )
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
            duals.append(np.zeros_like(problem.goals))
            duals[-1][rows] = solve_exactly(
                gram[np.ix_(rows, rows)], problem.goals[rows], problem.weights[rows]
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
    narrow = getattr(vectors[0], "dtype", None) == np.uint8
    return vector_matrix(np.array(vectors, np.float32) if narrow else vectors, n_features)
