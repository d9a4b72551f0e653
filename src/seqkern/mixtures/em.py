"""The one EM loop, for mixtures and hidden Markov models."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sklearn.exceptions import ConvergenceWarning

Model = TypeVar("Model")


def climb(
    step: Callable[[Model], tuple[Model, float]],
    model: Model,
    max_iter: int,
    tol: float,
    history: Sequence[float] = (),
) -> tuple[Model, list[float]]:
    """Repeat `step`, which gives a better model and the old one's score, until the score settles.

    Returns the last model and one score an iteration. `history` holds the scores of iterations already run.
    """
    scores = list(history)
    while len(scores) < max_iter and not has_settled(scores, tol):
        model, score = step(model)
        scores.append(score)
    return model, scores


def has_settled(scores: Sequence[float], tol: float) -> bool:
    return len(scores) > 1 and abs(scores[-1] - scores[-2]) < tol


def record_climb(estimator: Any, scores: list[float]) -> None:
    """Set `lower_bounds_`, `n_iter_` and `converged_`, and warn if a positive `tol` was not reached."""
    estimator.lower_bounds_, estimator.n_iter_ = scores, len(scores)
    estimator.converged_ = has_settled(scores, estimator.tol)
    if estimator.tol > 0 and not estimator.converged_:
        warnings.warn(
            f"{type(estimator).__name__} did not converge in {estimator.max_iter} iterations. "
            "Raise max_iter or tol, or set tol=0 to run a fixed number.",
            ConvergenceWarning,
            stacklevel=3,
        )
