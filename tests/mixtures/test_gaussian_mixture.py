import numpy as np
import pytest
from scipy.special import logsumexp, multigammaln
from scipy.stats import multivariate_normal
from sklearn import mixture as peer
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from seqkern.clustering.sampling import sample_frames
from seqkern.core.errors import SeqkernError
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import TrainingFrames, at_most
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.posteriors import softmax
from seqkern.mixtures.scaling import scaling_of
from seqkern.mixtures.statistics import heaviest, sequence_statistics
from seqkern.mixtures.variational import VariationalGaussianMixture

TYPES = ["diag", "full", "spherical", "ppca"]
KINDS = [(GaussianMixture, kind) for kind in TYPES] + [
    (VariationalGaussianMixture, kind) for kind in TYPES[:2]
]
every_kind = pytest.mark.parametrize(("estimator", "kind"), KINDS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def blobs(seed=0, n=300, spread=3.0):
    rng = np.random.default_rng(seed)
    centres, mixing = spread * rng.normal(size=(3, 4)), np.eye(4) + 0.3 * rng.normal(size=(4, 4))
    return centres[np.arange(n) % 3] + rng.normal(size=(n, 4)) @ mixing


def dense_log_joint(mixture, X):
    return np.column_stack(
        [np.log(w) + multivariate_normal(m, c).logpdf(X) for w, m, c in zip(*mixture, strict=True)]
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", TYPES[:3])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 2e-4)])
def test_em_matches_scikit_learn_from_the_same_start(kind, dtype, tolerance):
    X = blobs(spread=1.0) * [1, 10, 0.5, 2] + 5
    first = GaussianMixture(3, covariance_type=kind, max_iter=1, tol=0).fit(X)
    settings = {"covariance_type": kind, "max_iter": 6, "tol": 0}
    ours = GaussianMixture(3, regularisation=0, **settings).fit(X.astype(dtype), start=first.mixture)
    start = {"weights_init": first.weights_, "means_init": first.means_, "precisions_init": first.precisions_}
    theirs = peer.GaussianMixture(3, reg_covar=0, **start, **settings).fit(X)
    for name in ["weights_", "means_", "covariances_", "precisions_cholesky_", "lower_bound_", "n_iter_"]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=tolerance, atol=tolerance)
    for name in ["score_samples", "predict_proba", "predict", "score"]:
        np.testing.assert_allclose(
            getattr(ours, name)(X.astype(dtype)), getattr(theirs, name)(X), atol=tolerance
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", TYPES[:2])
def test_variational_em_matches_scikit_learn_from_the_same_posteriors(kind):
    X = blobs()
    first = GaussianMixture(5, covariance_type=kind, max_iter=1, tol=0).fit(X)

    class Started(peer.BayesianGaussianMixture):
        def _initialize_parameters(self, X, *_, **__):
            self._initialize(X, first.predict_proba(X))

    settings = {"n_components": 5, "covariance_type": kind, "max_iter": 8, "tol": 0}
    moments, _ = TrainingFrames(X, scaling_of([X]), 5, kind == "full").e_step(first.mixture)
    ours = VariationalGaussianMixture(regularisation=0, **settings).fit(X, start=moments)
    theirs = Started(reg_covar=0, weight_concentration_prior_type="dirichlet_distribution", **settings).fit(X)
    for name in ["weights_", "means_", "covariances_"]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)


def test_variational_bound_of_one_component_is_the_exact_evidence():
    X = blobs(n=40)
    (n, d), prior = X.shape, np.cov(X.T)
    model = VariationalGaussianMixture(1, covariance_type="full", regularisation=0).fit(X)
    evidence = (
        multigammaln((d + n) / 2, d)
        - multigammaln(d / 2, d)
        + (d * np.linalg.slogdet(prior)[1] - (d + n) * np.linalg.slogdet(n * prior)[1]) / 2
        - d * (n * np.log(np.pi) + np.log(1 + n)) / 2
    )
    assert model.lower_bound_ * n == pytest.approx(evidence)


def test_variational_mixture_keeps_only_the_components_it_needs():
    rng = np.random.default_rng(0)
    X = 12 * np.eye(3)[np.arange(300) % 3, :2] + rng.normal(size=(300, 2))
    assert VariationalGaussianMixture(8, covariance_type="full", tol=1e-5).fit(X).n_components_kept_ == 3


def test_ppca_is_the_dense_gaussian_of_tipping_and_bishop():
    X = blobs()
    model = GaussianMixture(1, covariance_type="ppca", ppca_rank=2, regularisation=0).fit(X)
    _, singular, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    values = singular**2 / len(X)
    loadings = directions[:2].T * np.sqrt(values[:2] - values[2:].mean())
    dense = multivariate_normal(X.mean(axis=0), loadings @ loadings.T + values[2:].mean() * np.eye(4))
    np.testing.assert_allclose(model.score_samples(X), dense.logpdf(X), atol=1e-9)


@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_unregularised_objective_never_falls(estimator, kind, seed):
    model = estimator(4, covariance_type=kind, regularisation=0, max_iter=15, tol=0, random_state=seed)
    if kind == "ppca":
        model.set_params(ppca_rank=1)
    steps = np.diff(model.fit(blobs(seed, n=150, spread=1.0)).lower_bounds_)
    assert len(steps) == 14
    assert steps.min() > -1e-10
    assert steps.sum() > 1e-3


@pytest.mark.parametrize("init", ["kmeans", "fuzzy"])
def test_each_start_finds_distant_clusters(init):
    X = blobs(spread=30.0)
    labels = GaussianMixture(3, init=init).fit_predict(X).reshape(-1, 3)
    assert sorted(labels[0]) == [0, 1, 2]
    assert (labels == labels[0]).all()


@every_kind
@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1, 1e6)])
def test_units_change_nothing(estimator, kind, factor, shift):
    # Sixteenths survive the shift in float32.
    X = (np.round(blobs(n=150) * 16) / 16).astype(np.float32)
    moved = X * np.float32(factor) + np.float32(shift)
    plain, other = (estimator(3, covariance_type=kind, max_iter=5, tol=0).fit(data) for data in (X, moved))
    np.testing.assert_allclose(
        other.score_samples(moved) + 4 * np.log(factor), plain.score_samples(X), atol=2e-3
    )


@pytest.mark.parametrize("estimator", [GaussianMixture, VariationalGaussianMixture])
@pytest.mark.parametrize("kind", TYPES[:2])
def test_each_feature_may_have_its_own_units(estimator, kind):
    X, model = blobs(n=150), estimator(3, covariance_type=kind, max_iter=5, tol=0)
    mixed = X * [1e-6, 1e6, 1e-3, 1e3]
    np.testing.assert_allclose(
        model.fit(mixed).score_samples(mixed), model.fit(X).score_samples(X), atol=1e-6
    )


DEGENERATE = {
    "constant feature": lambda X: X * [1, 0, 1, 1] + 7,
    "silence": lambda X: np.vstack([X, np.full((40, 4), -23.0)]),
    "two distinct frames": lambda X: np.tile(X[:2], (20, 1)),
    "one frame": lambda X: X[:1],
    "all zero": np.zeros_like,
    "copied feature": lambda X: X[:, [0, 0, 1, 2]],
}


@every_kind
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_scores_as_the_dense_formula(estimator, kind, case):
    X = DEGENERATE[case](blobs(n=60)).astype(np.float32)
    model = estimator(5, covariance_type=kind, max_iter=4, tol=0).fit(X)
    assert model.weights_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.weights_ @ model.means_, X.mean(axis=0), atol=0.3)
    np.testing.assert_allclose(
        model.score_samples(X), logsumexp(dense_log_joint(model.mixture, X), 1), atol=0.03
    )
    np.testing.assert_allclose(model.predict_proba(X + 100).sum(axis=1), 1, atol=1e-5)
    unregularised = model.set_params(regularisation=0).fit(X)
    assert np.isfinite(unregularised.score_samples(X)).all()


def test_a_frame_very_far_away_scores_finitely():
    X = blobs().astype(np.float32)
    assert -np.inf < GaussianMixture(3).fit(X).score(np.full((1, 4), 1e30, np.float32)) < -1e20


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("tol", [0, 1e-2])
def test_continuing_ends_as_a_fresh_fit(kind, tol, recwarn):
    X = blobs(spread=1.0).astype(np.float32)
    settings = {"covariance_type": kind, "tol": tol, "max_frames": 200}
    fresh = GaussianMixture(3, max_iter=12, **settings).fit(X)
    resumed = GaussianMixture(3, max_iter=1, **settings).fit(X).set_params(max_iter=12).continue_fit(X)
    assert resumed.lower_bounds_ == fresh.lower_bounds_
    np.testing.assert_array_equal(resumed.covariances_, fresh.covariances_)
    with pytest.raises(SeqkernError, match="iterations have run"):
        resumed.set_params(max_iter=1).continue_fit(X)


def test_stopping_at_the_cap_warns():
    with pytest.warns(ConvergenceWarning):
        assert not GaussianMixture(4, max_iter=2, tol=1e-12).fit(blobs()).converged_
    assert GaussianMixture(3).fit(blobs()).converged_


@pytest.mark.parametrize("kind", TYPES[:2])
def test_one_thread_and_two_give_the_same_bits(kind, monkeypatch):
    monkeypatch.setattr("seqkern.mixtures.em.BLOCKS_A_TASK", 1)
    X, fits = blobs(n=4500).astype(np.float32), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(GaussianMixture(3, covariance_type=kind, max_iter=2, tol=0).fit(X).covariances_)
    np.testing.assert_array_equal(*fits)


@pytest.mark.parametrize(
    ("start", "message"),
    [(Mixture([1], [[0]], [[1]]), "shapes"), (Mixture([1], [[0] * 4], [[0] * 4]), "positive definite")],
)
def test_a_bad_start_is_named(start, message):
    with pytest.raises(SeqkernError, match=message):
        GaussianMixture(1).fit(blobs(), start=start)


@pytest.mark.parametrize("estimator", [GaussianMixture, VariationalGaussianMixture])
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator(2, max_iter=3, tol=0), on_skip=None)


def test_float32_softmax_is_accurate():
    scores = np.random.default_rng(0).normal(-500, 20, size=(7, 99)).astype(np.float32)
    expected = logsumexp(scores.astype(np.float64), axis=0)
    posteriors = np.exp(scores - expected)
    np.testing.assert_allclose(softmax(scores), expected, rtol=2e-7)
    np.testing.assert_allclose(scores, posteriors, rtol=1e-5, atol=1e-25)


@pytest.mark.parametrize("kind", TYPES[:2])
def test_sequence_statistics_follow_their_definition(kind):
    X = blobs(n=2400) + 50
    mixture = GaussianMixture(3, covariance_type=kind).fit(X[:200]).mixture
    arrays = [X[:1], X[1:40], X[40:]]
    for frames, counts, first in zip(arrays, *sequence_statistics(mixture, arrays), strict=True):
        log_joint = dense_log_joint(mixture, frames)
        posteriors = np.exp(log_joint - logsumexp(log_joint, axis=1, keepdims=True))
        z = (frames[:, None] - mixture.means) / np.sqrt(mixture.variances)
        np.testing.assert_allclose(counts, posteriors.sum(axis=0), atol=1e-8)
        np.testing.assert_allclose(first, np.einsum("tk,tkd->kd", posteriors, z), atol=1e-8)


def test_heaviest_components_are_reweighted():
    kept = heaviest(Mixture(np.array([0.2, 0.1, 0.7]), np.arange(3.0)[:, None], np.ones((3, 1))), 2)
    np.testing.assert_allclose(kept.weights, [2 / 9, 7 / 9])
    assert kept.means.ravel().tolist() == [0, 2]


def test_pooling_samples_the_joined_frames():
    frames = np.arange(100.0)[:, None]
    sample = sample_frames(np.split(frames, [1, 2, 30, 99]), 20, 0)
    assert len(np.unique(sample)) == 20
    np.testing.assert_array_equal(sample, at_most(frames, 20, 0))


@pytest.mark.parametrize("scale", [[1.0], [1.0, 1.0, 1.0], [1.0, 0.0], [1.0, np.nan]])
def test_a_scale_that_does_not_suit_the_features_is_refused(scale):
    with pytest.raises(SeqkernError, match="positive number for each of the 2 features"):
        GaussianMixture().fit(np.random.default_rng(0).normal(size=(20, 2)), scale=np.array(scale))


def test_frames_of_another_width_are_not_standardised():
    with pytest.raises(ValueError, match="one length"):
        scaling_of([np.eye(2)]).standardise(np.eye(3))
