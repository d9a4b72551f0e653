import sys
from itertools import product

import numba
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from seqkern.core.errors import SeqkernError
from seqkern.hmm.base import Chain
from seqkern.hmm.discrete import DiscreteHMM
from seqkern.hmm.gaussian import GaussianHMM
from seqkern.mixtures.density import Mixture

ERGODIC = Chain(np.array([0.5, 0.3, 0.2]), np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.3, 0.1, 0.6]]))
LEFT_TO_RIGHT = Chain(np.eye(3)[0], np.array([[0.7, 0.3, 0], [0, 0.6, 0.4], [0, 0, 1]]))
TABLE = np.array([[0.5, 0.3, 0.1, 0.1], [0.1, 0.5, 0.3, 0.1], [0.1, 0.1, 0.2, 0.6]])
LENGTHS = [1, 2, *range(5, 24)]
every_chain = pytest.mark.parametrize("chain", [ERGODIC, LEFT_TO_RIGHT])
every_topology = pytest.mark.parametrize("topology", ["left-to-right", "ergodic"])
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def strings(seed=0):
    rng = np.random.default_rng(seed)
    return [(np.arange(n) * 3 // n + rng.integers(0, 2, n)) for n in LENGTHS]


def frames(seed=0):
    rng = np.random.default_rng(seed)
    return [symbols[:, None] + rng.normal(size=(len(symbols), 4)) for symbols in strings(seed)]


def states(n_mix):
    rng = np.random.default_rng(1)
    means = np.arange(3)[:, None, None] + rng.normal(0.5, 0.5, (3, n_mix, 4))
    return Mixture(rng.dirichlet(np.full(n_mix, 5), 3), means, rng.uniform(0.5, 2, means.shape))


def peer(kind, chain, **settings):
    model = getattr(pytest.importorskip("hmmlearn.hmm"), kind)(3, n_iter=1, init_params="", **settings)
    model.startprob_, model.transmat_ = (part.copy() for part in chain)
    return model


def gaussian_peer(chain, emissions):
    model = peer("GaussianHMM", chain, covars_prior=0)
    model.means_, model.covars_ = emissions.means[:, 0].copy(), emissions.covariances[:, 0].copy()
    return model


def assert_same_inference(ours, theirs, X, tolerance=1e-8):
    np.testing.assert_allclose(ours.startprob_, theirs.startprob_, atol=tolerance)
    np.testing.assert_allclose(ours.transmat_, theirs.transmat_, atol=tolerance)
    answers = zip(X, ours.score_samples(X), *ours.decode(X), ours.predict_proba(X), strict=True)
    for sequence, score, path_score, path, posteriors in answers:
        rows = sequence.reshape(len(sequence), -1)
        assert score == pytest.approx(theirs.score(rows), rel=tolerance)
        assert path_score == pytest.approx(theirs.decode(rows)[0], rel=tolerance)
        np.testing.assert_array_equal(path, theirs.predict(rows))
        np.testing.assert_allclose(posteriors, theirs.predict_proba(rows), atol=10 * tolerance)


@every_chain
def test_discrete_step_scores_and_paths_match_hmmlearn(chain):
    X = strings()
    ours = DiscreteHMM(3, max_iter=1, tol=0, pseudocount=0).fit(X, start=(chain, TABLE))
    theirs = peer("CategoricalHMM", chain)
    theirs.emissionprob_ = TABLE.copy()
    theirs.fit(np.concatenate(X)[:, None], LENGTHS)
    np.testing.assert_allclose(ours.emissionprob_, theirs.emissionprob_, atol=1e-12)
    assert ours.lower_bounds_[0] * sum(LENGTHS) == pytest.approx(theirs.monitor_.history[0])
    assert_same_inference(ours, theirs, X)


@every_chain
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-5)])
def test_gaussian_step_scores_and_paths_match_hmmlearn(chain, dtype, tolerance):
    X = [sequence.astype(dtype) for sequence in frames()]
    ours = GaussianHMM(3, max_iter=1, tol=0, regularisation=0).fit(X, start=(chain, states(1)))
    theirs = gaussian_peer(chain, states(1)).fit(np.concatenate(X), LENGTHS)
    np.testing.assert_allclose(ours.means_[:, 0], theirs.means_, atol=tolerance)
    np.testing.assert_allclose(ours.covariances_[:, 0], theirs.covars_.diagonal(0, 1, 2), atol=tolerance)
    assert_same_inference(ours, theirs, X, tolerance)


@every_chain
def test_mixture_step_matches_hmmlearn_and_its_variances_the_formula(chain):
    X, start = frames(), states(2)
    joined = np.concatenate(X)
    ours = GaussianHMM(3, n_mix=2, max_iter=1, tol=0, regularisation=0).fit(X, start=(chain, start))
    theirs = peer("GMMHMM", chain, n_mix=2)
    theirs.weights_, theirs.means_, theirs.covars_ = (part.copy() for part in start)
    theirs.fit(joined, LENGTHS)
    np.testing.assert_allclose(ours.weights_, theirs.weights_, atol=1e-9)
    np.testing.assert_allclose(ours.means_, theirs.means_, atol=1e-9)
    # hmmlearn takes the spread about the old means.
    theirs.covars_ -= (theirs.means_ - start.means) ** 2
    np.testing.assert_allclose(ours.covariances_, theirs.covars_, atol=1e-9)
    assert_same_inference(ours, theirs, X)


def test_score_and_path_match_enumeration():
    model, sequence = (
        GaussianHMM(3, n_mix=2, topology="ergodic", max_iter=2, tol=0).fit(frames()),
        frames(1)[2],
    )
    densities = norm.logpdf(sequence[:, None, None], model.means_, np.sqrt(model.covariances_)).sum(axis=3)
    emitted = logsumexp(densities + np.log(model.weights_), axis=2)
    paths = np.array(list(product(range(3), repeat=5)))
    chances = model.startprob_[paths[:, 0]] * model.transmat_[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    scores = np.log(chances) + emitted[np.arange(5), paths].sum(axis=1)
    assert model.score([sequence]) == pytest.approx(logsumexp(scores))
    np.testing.assert_array_equal(model.predict([sequence])[0], paths[scores.argmax()])


def out_of_order():
    """Sequences whose best path, under narrow states, passes through states thousands of nats behind."""
    rng = np.random.default_rng(0)
    levels = [[2, 2, 0, 0, 0, 0, 1, 2], [0, 1, 2, 2, 2], [0, 1, 2, 0, 0, 0, 0, 0, 0, 1, 1]]
    means = np.arange(3.0)[:, None, None] + np.zeros((3, 1, 4))
    X = [np.array(level)[:, None] + 0.01 * rng.normal(size=(len(level), 4)) for level in levels]
    return X, Mixture(np.ones((3, 1)), means, np.full(means.shape, 1e-3))


def slowly_out_of_order():
    """The same with no frame far behind: the first state's probability underflows before it is needed."""
    X = [np.repeat([0.0, 1, 2, 0, 1, 2], [2, 2, 100, 500, 3, 3])[:, None] + np.zeros(4)]
    narrow = out_of_order()[1]
    return [X[0] + 0.01 * np.random.default_rng(0).normal(size=X[0].shape)], narrow._replace(
        covariances=narrow.covariances * 500
    )


@pytest.mark.parametrize("make", [out_of_order, slowly_out_of_order])
@pytest.mark.parametrize("engine", ["native", "pomegranate"])
def test_training_is_exact_where_scaled_probabilities_underflow(make, engine):
    if engine == "pomegranate":
        pytest.importorskip("pomegranate")
    X, start = make()
    ours = GaussianHMM(3, max_iter=1, tol=0, regularisation=0, engine=engine).fit(
        X, start=(LEFT_TO_RIGHT, start)
    )
    theirs = gaussian_peer(LEFT_TO_RIGHT, start).fit(np.concatenate(X), list(map(len, X)))
    assert ours.lower_bounds_[0] * sum(map(len, X)) == pytest.approx(theirs.monitor_.history[0])
    np.testing.assert_allclose(ours.transmat_, theirs.transmat_, atol=1e-7)
    np.testing.assert_allclose(ours.means_[:, 0], theirs.means_, atol=1e-7)


@every_topology
@pytest.mark.parametrize("seed", range(3))
def test_unregularised_likelihood_never_falls(topology, seed):
    settings = {"topology": topology, "max_iter": 8, "tol": 0, "random_state": seed}
    discrete = DiscreteHMM(3, pseudocount=0, **settings).fit(strings(seed))
    gaussian = GaussianHMM(3, n_mix=2, regularisation=0, **settings).fit(frames(seed))
    for model in (discrete, gaussian):
        assert np.diff(model.lower_bounds_).min() > -1e-10
        assert model.lower_bounds_[-1] > model.lower_bounds_[0] + 1e-3
        assert np.tril(model.transmat_, -1).any() == (topology == "ergodic")


@every_topology
@pytest.mark.parametrize(("model", "make"), [(DiscreteHMM(3), strings), (GaussianHMM(3, n_mix=2), frames)])
def test_pomegranate_trains_the_same_model(model, make, topology, monkeypatch):
    pytest.importorskip("pomegranate")
    X = make()[1:8] * 2
    model.set_params(max_iter=3, tol=0, topology=topology)
    native = model.set_params(engine="native").fit(X).score_samples(X), model.lower_bounds_
    for native_pass in ("add_scaled", "exact_posteriors"):
        monkeypatch.delattr(f"seqkern.hmm.base.{native_pass}")
    other = model.set_params(engine="pomegranate").fit(X).score_samples(X), model.lower_bounds_
    for ours, theirs in zip(native, other, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-7)


@every_chain
def test_scores_and_paths_match_pomegranate(chain):
    library = pytest.importorskip("pomegranate.hmm")
    from pomegranate.distributions import Normal

    ours, sequence = GaussianHMM(3, max_iter=1, tol=0).fit(frames(), start=(chain, states(1))), frames(1)[-1]
    normals = [
        Normal(m[0], v[0], covariance_type="diag")
        for m, v in zip(ours.means_, ours.covariances_, strict=True)
    ]
    theirs = library.DenseHMM(normals, ours.transmat_, ours.startprob_, np.ones(3)).double()
    assert ours.score([sequence]) == pytest.approx(theirs.log_probability(sequence[None]).item())
    np.testing.assert_array_equal(ours.predict([sequence])[0], theirs.viterbi(sequence[None])[0])


def test_missing_pomegranate_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pomegranate", None)
    with pytest.raises(SeqkernError, match=r'pip install "\.\[pomegranate\]"'):
        DiscreteHMM(3, engine="pomegranate").fit(strings())


def test_states_that_no_frame_reaches_stay_proper():
    discrete = DiscreteHMM(3, pseudocount=0).fit([[0], [1], [1], [1]])
    np.testing.assert_allclose(discrete.emissionprob_, [[0.25, 0.75], [0.5, 0.5], [0.5, 0.5]])
    X = [np.array([[1.0]]), np.array([[3.0]])]
    gaussian = GaussianHMM(3, regularisation=0).fit(X)
    assert gaussian.score([np.full((6, 1), 4.0)]) == pytest.approx(6 * norm.logpdf(4, 2, 1))
    mixed = GaussianHMM(3, n_mix=2).fit(X)
    for rows in (
        discrete.transmat_,
        gaussian.transmat_,
        mixed.weights_,
        *mixed.predict_proba([np.ones((6, 1))]),
    ):
        np.testing.assert_allclose(rows.sum(axis=1), 1)


def test_unseen_symbols_score_as_the_rarest_and_empty_sequences_as_certain():
    model = DiscreteHMM(3, n_symbols=3).fit([[0], [0], [1], []])
    np.testing.assert_allclose(model.score_samples([[2], [10**12], []]), np.log([0.1 / 3.3, 0.1 / 3.3, 1]))
    assert model.predict([[]])[0].size == 0
    assert np.isfinite(model.set_params(pseudocount=0).fit([[0], [1]]).score([[2, 7]]))


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="takes half a minute uncompiled")
def test_one_sequence_of_100_000_frames():
    symbols = np.random.default_rng(0).integers(0, 4, 100_000)
    # With every state alike, the frames are independent and the answer is known.
    model = DiscreteHMM(3, max_iter=1, tol=0).fit([symbols], start=(ERGODIC, np.full((3, 4), 0.25)))
    assert model.lower_bounds_ == pytest.approx([np.log(0.25)])
    np.testing.assert_allclose(model.transmat_, ERGODIC.transitions)
    assert model.score([symbols]) / 100_000 == pytest.approx(np.log(0.25), abs=1e-4)
    noise = np.random.default_rng(0).normal(size=(100_000, 2)).astype(np.float32)
    gaussian = GaussianHMM(3, max_iter=2, tol=0).fit([noise])
    assert gaussian.score([noise]) / 100_000 == pytest.approx(norm.logpdf(noise).sum(axis=1).mean(), abs=1e-3)
    np.testing.assert_allclose(gaussian.predict_proba([noise])[0].sum(axis=1), 1)


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1, 1e6)])
def test_units_change_nothing(factor, shift):
    X = [(np.round(sequence * 16) / 16).astype(np.float32) for sequence in frames()]
    moved = [sequence * np.float32(factor) + np.float32(shift) for sequence in X]
    plain, other = (GaussianHMM(3, n_mix=2, max_iter=3, tol=0).fit(x).score_samples(x) for x in (X, moved))
    np.testing.assert_allclose(other / LENGTHS + 4 * np.log(factor), plain / LENGTHS, atol=1e-3)


def test_a_constant_feature_and_silence_score_as_in_float64():
    X = [np.vstack([sequence, np.full((3, 4), -23)]) * [1, 1, 1, 0] for sequence in frames()]
    model = GaussianHMM(3, n_mix=2, max_iter=4, tol=0).fit([x.astype(np.float32) for x in X])
    np.testing.assert_array_equal(model.means_[..., 3], 0)
    np.testing.assert_allclose(
        model.score_samples([x.astype(np.float32) for x in X]), model.score_samples(X), atol=0.05
    )


def test_one_thread_and_two_give_the_same_bits(monkeypatch):
    monkeypatch.setattr("seqkern.hmm.gaussian.GROUP_FRAMES", 1)
    X, fits = [x.astype(np.float32) for x in frames() + frames(1)], []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(GaussianHMM(3, n_mix=2, max_iter=2, tol=0).fit(X).score_samples(X))
    np.testing.assert_array_equal(*fits)


def test_stopping_at_the_cap_warns():
    with pytest.warns(ConvergenceWarning):
        assert not DiscreteHMM(3, max_iter=2, tol=1e-12).fit(strings()).converged_


@pytest.mark.parametrize(
    ("settings", "X", "start", "message"),
    [
        ({}, [[], []], None, "empty"),
        ({"n_symbols": 2}, [[2]], None, "holds the symbol 2"),
        ({}, [[10**12]], None, "over the limit"),
        ({}, [[3]], (ERGODIC, TABLE * 2), "sum to one"),
    ],
)
def test_bad_input_is_named(settings, X, start, message):
    with pytest.raises(SeqkernError, match=message):
        DiscreteHMM(3, **settings).fit(X, start=start)
