"""EM, variational EM and score vectors, beside scikit-learn in float32."""

import warnings
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn import mixture as peer
from sklearn.exceptions import ConvergenceWarning

from benchmarks.case import Case, Contest, Size
from benchmarks.inputs import emodb_frames
from seqkern.core.records import Array
from seqkern.embeddings.score_vectors import ScoreVectors, UtteranceMixtures
from seqkern.mixtures.density import monomial_count, whiteners
from seqkern.mixtures.em import TrainingFrames
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.scaling import scaling_of
from seqkern.mixtures.variational import VariationalGaussianMixture

REGULARISATION = 1e-3
SCORED_COMPONENTS = 2


def standardised_frames(size: Size) -> Array:
    """With unit variances, the two libraries' regularisation means the same."""
    frames = np.concatenate(emodb_frames())[: 125_000 if size == "large" else 2000]
    return (frames - frames.mean(axis=0)) / frames.std(axis=0)


def fit_quietly(model: Any, frames: Array) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(frames)


def same_mixture(ours: Any, theirs: Any) -> None:
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_allclose(ours.weights_, theirs.weights_, atol=1e-3)
    np.testing.assert_allclose(ours.means_, theirs.means_, atol=0.02)
    np.testing.assert_allclose(ours.covariances_, theirs.covariances_, atol=0.02, rtol=0.02)


def em(covariance_type: Literal["diag", "full"], n_large: int, max_iter: int, size: Size) -> Contest:
    """Both start from the same parameters, so neither is timed on clustering."""
    frames, n_components = standardised_frames(size), n_large if size == "large" else 4
    settings = {"covariance_type": covariance_type, "tol": 0}
    first = GaussianMixture(n_components, max_iter=1, regularisation=REGULARISATION, **settings).fit(frames)
    ours = GaussianMixture(n_components, max_iter=max_iter, regularisation=REGULARISATION, **settings)
    theirs = peer.GaussianMixture(
        n_components,
        max_iter=max_iter,
        reg_covar=REGULARISATION,
        weights_init=first.weights_.astype(np.float32),
        means_init=first.means_.astype(np.float32),
        precisions_init=first.precisions_.astype(np.float32),
        **settings,
    )
    # Full statistics skip most posteriors, so only the densities' product is counted for them.
    products = 1 if covariance_type == "full" else 2
    terms = monomial_count(frames.shape[1], covariance_type == "full")
    return Contest(
        partial(ours.fit, frames, start=first.mixture),
        partial(fit_quietly, theirs, frames),
        same_mixture,
        flops=2.0 * products * max_iter * len(frames) * n_components * terms,
    )


def variational_em(size: Size) -> Contest:
    """Both start from the same posteriors. The peer is given float32, but turns to float64 by itself."""
    frames, n_components, max_iter = standardised_frames(size), 25 if size == "large" else 4, 5
    first = GaussianMixture(n_components, covariance_type="full", max_iter=1, tol=0).fit(frames)
    moments, _ = TrainingFrames(frames, scaling_of([frames]), n_components, full=True).e_step(first.mixture)
    posteriors = first.predict_proba(frames).astype(np.float32)

    class Started(peer.BayesianGaussianMixture):
        def _initialize_parameters(self, X: Array, *_: Any, **__: Any) -> None:
            self._initialize(X, posteriors)

    settings = {"covariance_type": "full", "tol": 0, "max_iter": max_iter}
    ours = VariationalGaussianMixture(n_components, **settings)
    theirs = Started(
        n_components=n_components, weight_concentration_prior_type="dirichlet_distribution", **settings
    )
    return Contest(
        partial(ours.fit, frames, start=moments),
        partial(fit_quietly, theirs, frames),
        same_mixture,
        flops=2.0 * max_iter * len(frames) * n_components * monomial_count(frames.shape[1], True),
    )


def score_vectors(size: Size) -> Contest:
    """Every utterance under every utterance's mixture. The peer scores many utterances in each call."""
    arrays = emodb_frames()[: None if size == "large" else 20]
    described = UtteranceMixtures(SCORED_COMPONENTS).fit_transform(arrays)
    ours = ScoreVectors().fit(described)
    models = [peer.GaussianMixture(SCORED_COMPONENTS) for _ in arrays]
    for model, item in zip(models, described, strict=True):
        model.weights_, model.means_ = item["weights"].astype(np.float32), item["means"].astype(np.float32)
        model.precisions_cholesky_ = np.ascontiguousarray(whiteners(item["covariances"]).mT, dtype=np.float32)

    def their_rows(some: list[Array]) -> Array:
        frames, lengths = np.concatenate(some), np.array([len(array) for array in some])
        starts = np.cumsum(lengths) - lengths
        return np.column_stack([np.add.reduceat(m.score_samples(frames), starts) / lengths for m in models])

    return Contest(
        partial(ours.transform, described),
        lambda: np.concatenate(
            [their_rows(arrays[first : first + 64]) for first in range(0, len(arrays), 64)]
        ),
        partial(np.testing.assert_allclose, rtol=1e-4),
        # One component of each mixture needs no product.
        flops=2.0
        * sum(map(len, arrays))
        * ours.weights_[:, 1:].size
        * monomial_count(arrays[0].shape[1], True),
    )


CASES = [
    Case("EM, 128 diagonal", "scikit-learn", 4, partial(em, "diag", 128, 10)),
    Case("EM, 25 full", "scikit-learn", 4, partial(em, "full", 25, 5)),
    Case("Variational EM, 25 full", "scikit-learn", 4, variational_em),
    Case("Score vectors", "scikit-learn", 8, score_vectors),
]
