"""Expectation-maximisation: the start from clusters, the E step, and the loop that mixtures and HMMs share."""

import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import Field
from sklearn.exceptions import ConvergenceWarning

from seqkern.clustering.fuzzy import fuzzy_c_means
from seqkern.clustering.kmeans import kmeans, nearest_centres
from seqkern.clustering.sampling import sample_frames
from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map
from seqkern.mixtures.density import Density, Mixture, block_length, monomials
from seqkern.mixtures.moments import Moments, diagonal_sums, full_sums, moments_of
from seqkern.mixtures.posteriors import softmax
from seqkern.mixtures.scaling import Scaling

Model = TypeVar("Model")
Init = Literal["kmeans", "fuzzy"]
Fuzziness = Annotated[float, Field(gt=1)]

BLOCKS_A_TASK = 8
CLUSTERING_FRAMES_A_COMPONENT = 50
LEAST_CLUSTERING_FRAMES = 4096
CLUSTERING_ITERATIONS = 10
# The usual exponent of 2 draws every centre to the overall mean when there are dozens of features.
FUZZINESS = 1.2


def run_em(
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
    while len(scores) < max_iter and not has_converged(scores, tol):
        model, score = step(model)
        scores.append(score)
    return model, scores


def has_converged(scores: Sequence[float], tol: float) -> bool:
    return len(scores) > 1 and abs(scores[-1] - scores[-2]) < tol


def record_iterations(estimator: Any, scores: list[float]) -> None:
    """Set `lower_bounds_`, `n_iter_` and `converged_`, and warn if a positive `tol` was not reached."""
    estimator.lower_bounds_, estimator.n_iter_ = scores, len(scores)
    estimator.converged_ = has_converged(scores, estimator.tol)
    if estimator.tol > 0 and not estimator.converged_:
        warnings.warn(
            f"{type(estimator).__name__} did not converge in {estimator.max_iter} iterations. "
            "Raise max_iter or tol, or set tol=0 to run a fixed number.",
            ConvergenceWarning,
            stacklevel=3,
        )


class TrainingFrames:
    """Frames, standardised once, for a mixture of `n_components` with diagonal or `full` covariances."""

    def __init__(self, frames: Array, scaling: Scaling, n_components: int, full: bool):
        self.frames, self.scaling, self.n_components, self.full = frames, scaling, n_components, full
        cuts = blocks(len(frames), block_length(n_components, frames.shape[1], full))
        self._points = [scaling.standardise(frames[cut]) for cut in cuts]
        self._tasks = [self._points[task] for task in blocks(len(cuts), BLOCKS_A_TASK)]

    def cluster(self, init: Init, seed: int | None, fuzziness: float = FUZZINESS) -> Moments:
        """The moments of the cells around centres that are found on a subsample."""
        centres = find_centres(self._points, self.n_components, init, seed, fuzziness)

        def assign(points: Array) -> tuple[Array, Array, float]:
            members = np.zeros((self.n_components, points.shape[1]), points.dtype)
            members[cells(points, centres), np.arange(points.shape[1])] = 1
            return members, monomials(points, False, points.dtype), 0.0

        return self._accumulate(assign)[0]

    def e_step(self, mixture: Mixture, log_weights: Array | None = None) -> tuple[Moments, float]:
        """The E step: the moments under the mixture's posteriors, and the mean log-likelihood."""
        density = Density(mixture, self.scaling, self.frames.dtype, log_weights)

        def weigh(points: Array) -> tuple[Array, Array, float]:
            terms = density.monomials(points)
            posteriors = density.log_joint(terms)
            return posteriors, terms, softmax(posteriors).sum(dtype=np.float64)

        return self._accumulate(weigh)

    def _accumulate(self, weigh: Callable[[Array], tuple[Array, Array, float]]) -> tuple[Moments, float]:
        """`weigh` gives a block's posteriors, monomials and score. Blocks are added up in float64."""
        n_frames, n_features = self.frames.shape
        shape = (1 + n_features, 1 + n_features) if self.full else (1 + 2 * n_features,)

        def add_up(task: list[Array]) -> tuple[Array, float]:
            sums, total = np.zeros((self.n_components, *shape)), 0.0
            for posteriors, terms, score in map(weigh, task):
                sums += (
                    full_sums(posteriors, terms, n_features)
                    if self.full
                    else diagonal_sums(posteriors, terms)
                )
                total += score
            return sums, total

        sums, total = np.zeros((self.n_components, *shape)), 0.0
        for task_sums, task_total in thread_map(add_up, self._tasks):
            sums += task_sums
            total += task_total
        return moments_of(sums, self.scaling), float(total / n_frames)


def find_centres(
    parts: list[Array], n_clusters: int, init: Init, seed: int | None, fuzziness: float = FUZZINESS
) -> Array:
    """`(n_clusters, n_features)`, from a subsample of standardised points that come in `parts`."""
    size = max(CLUSTERING_FRAMES_A_COMPONENT * n_clusters, LEAST_CLUSTERING_FRAMES)
    rows = np.ascontiguousarray(sample_frames([points.T for points in parts], size, seed))
    if init == "kmeans":
        return kmeans(rows, n_clusters, max_iter=CLUSTERING_ITERATIONS, seed=seed)[0]
    return fuzzy_c_means(rows, n_clusters, fuzziness=fuzziness, max_iter=CLUSTERING_ITERATIONS, seed=seed)[0]


def cells(points: Array, centres: Array) -> Array:
    """The index of each standardised point's nearest centre."""
    return nearest_centres(np.ascontiguousarray(points.T, dtype=np.float32), centres)[0]


def at_most(frames: Array, limit: int | None, seed: int | None) -> Array:
    """All the frames, or a random `limit` of them in their order."""
    return frames if limit is None or len(frames) <= limit else sample_frames([frames], limit, seed)
