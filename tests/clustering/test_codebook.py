import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel

from seqkern.clustering import codebook
from seqkern.clustering.codebook import Codebook
from seqkern.core.errors import SeqkernError
from seqkern.kernels.polynomial import monomials

RNG = np.random.default_rng(0)
Y = np.arange(8) % 2
X = [RNG.normal(size=(15, 3)) + label for label in Y]
NEW = 1.5 * RNG.normal(size=(80, 3))
KINDS = [
    {},
    {"kernel": "polynomial", "explicit": True},
    {"kernel": "polynomial", "anneal": True},
    {"kernel": "gaussian"},
    {"kernel": "gaussian", "max_exact": 0},
]


def test_explicit_codebook_picks_the_nearest_centre_among_the_monomials():
    model = Codebook(5, kernel="polynomial", explicit=True, per_class=False).fit(X)
    expected = ((monomials(NEW, 2)[:, None] - model.centres_) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(model.transform([NEW])[0], expected)


@pytest.mark.parametrize("assignment", ["nearest", "mean-kernel"])
@pytest.mark.parametrize("n_members", [None, 3, 1000])
def test_rules_set_after_fitting_match_brute_force_over_the_pooled_clusters(assignment, n_members):
    model = Codebook(3, kernel="gaussian", gamma=0.4).fit(X, Y)
    scores = []
    for clustering in model.clusterings_:
        for k in range(3):
            members = clustering.members_[clustering.labels_ == k]
            members = members[np.argsort(-rbf_kernel(members, gamma=0.4).mean(axis=1))[:n_members]]
            norm = rbf_kernel(members, gamma=0.4).mean() if assignment == "nearest" else 0
            scores.append(rbf_kernel(NEW, members, gamma=0.4).mean(axis=1) - norm / 2)
    symbols = model.set_params(assignment=assignment, n_members=n_members).transform([NEW])[0]
    np.testing.assert_array_equal(symbols, np.argmax(scores, axis=0))


@pytest.mark.parametrize("kind", KINDS)
def test_order_and_batching_change_nothing(kind):
    model = Codebook(3, **kind).fit(X, Y)
    together = np.concatenate(model.transform(X[::-1])[::-1])
    np.testing.assert_array_equal(together, np.concatenate([model.transform([frames])[0] for frames in X]))
    assert set(together) == set(range(model.n_symbols_)) == set(range(6))


@pytest.mark.parametrize("kind", KINDS)
def test_classes_of_one_frame_or_of_repeated_frames(kind):
    sequences = [np.array([[3.0, 0]]), np.tile([0.0, 3], (6, 1))]
    first, second = Codebook(4, **kind).fit_transform(sequences, ["a", "b"])
    assert first // 4 == 0
    assert (second // 4 == 1).all()


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize(("scale", "mean"), [(1e-6, 0), (1, 1e6)])
def test_units_change_nothing(kernel, scale, mean):
    truth = np.arange(60) % 3
    frames = (scale * (10 * np.eye(3)[truth] + NEW[:60] / 3) + mean).astype(np.float32)
    symbols = Codebook(3, kernel=kernel, per_class=False).fit_transform([frames])[0]
    assert adjusted_rand_score(truth, symbols) == 1


def test_learns_from_the_chosen_number_of_utterances_and_from_a_capped_sample(monkeypatch):
    few = Codebook(3, kernel="gaussian", per_class=False, utterances_per_class=2).fit(X, Y)
    assert len(few.clusterings_[0].members_) == 2 * 2 * 15
    monkeypatch.setattr(codebook, "_MAX_FRAMES", 40)
    capped = Codebook(3, kernel="gaussian", max_exact=40).fit(X, Y)
    assert [len(clustering.members_) for clustering in capped.clusterings_] == [20, 20]


@pytest.mark.parametrize(
    ("settings", "y", "cause"),
    [
        ({"kernel": "gaussian", "explicit": True}, Y, "no explicit"),
        ({"kernel": "gaussian", "max_exact": 10, "n_members": 2}, Y, "Raise max_exact"),
        ({}, None, "need labels"),
    ],
)
def test_errors_name_their_cause(settings, y, cause):
    with pytest.raises(SeqkernError, match=cause):
        Codebook(2, **settings).fit_transform(X, y)


def test_normalised_monomials_give_the_normalised_kernel():
    mapped = Codebook(kernel="polynomial", explicit=True, normalize=True)._mapped(X[0])
    kernel = (X[0] @ X[0].T + 1) ** 2
    assert mapped @ mapped.T == pytest.approx(kernel / np.sqrt(np.outer(*[kernel.diagonal()] * 2)), abs=1e-5)
