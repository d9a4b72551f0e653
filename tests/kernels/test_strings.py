from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from seqkern.core.errors import SeqkernError
from seqkern.kernels import strings
from seqkern.kernels.sparse import sparse_gram
from seqkern.kernels.strings import subsequence_features, subsequence_kernel


def enumerated(string, length, decay):
    counts = Counter()
    for places in combinations(range(len(string)), length):
        counts[tuple(string[list(places)])] += decay ** (places[-1] - places[0] + 1)
    return counts


def enumerated_gram(A, B, length, decay):
    left, right = ([enumerated(string, length, decay) for string in side] for side in (A, B))
    return np.array([[sum(value * b[key] for key, value in a.items()) for b in right] for a in left])


def random_strings(seed, count=9, n_symbols=4):
    """The first ones are empty, or shorter than a subsequence."""
    rng = np.random.default_rng(seed)
    return [rng.integers(n_symbols, size=size) for size in range(count)]


@pytest.fixture(params=["features", "groups", "pairs"])
def any_route(request, monkeypatch):
    if request.param == "groups":
        monkeypatch.setattr(strings, "_FEATURES_A_GROUP", 20)
    if request.param == "pairs":
        monkeypatch.setattr(strings, "_MAX_TABLE", 0)


@pytest.mark.parametrize("length", [1, 2, 3, 4])
@pytest.mark.parametrize("decay", [0.01, 0.5, 1])
def test_matches_enumeration(any_route, length, decay):
    A, B = random_strings(0), random_strings(1, n_symbols=6)
    settings = {"length": length, "decay": decay, "normalize": False}
    np.testing.assert_allclose(
        subsequence_kernel(A, **settings), enumerated_gram(A, A, length, decay), rtol=1e-12
    )
    np.testing.assert_allclose(
        subsequence_kernel(A, B, **settings), enumerated_gram(A, B, length, decay), rtol=1e-12
    )


def test_lodhis_example():
    cat, car = [2, 0, 19], [2, 0, 17]
    assert subsequence_kernel([cat], [car], length=2, decay=0.4).item() == pytest.approx(1 / (2 + 0.4**2))


@pytest.mark.parametrize("seed", range(3))
def test_normalised_gram_is_a_mercer_matrix_with_zeros_for_short_strings(any_route, seed):
    gram = subsequence_kernel(random_strings(seed, 14), length=3, decay=0.01)
    np.testing.assert_array_equal(gram, gram.T)
    np.testing.assert_allclose(gram.diagonal(), [0] * 3 + [1] * 11)
    assert not gram[:3].any()
    assert np.linalg.eigvalsh(gram)[0] > -1e-12


def test_symbols_may_be_any_size():
    A = random_strings(0)
    np.testing.assert_array_equal(
        subsequence_kernel([string * 10**15 for string in A]), subsequence_kernel(A)
    )


def test_subsequences_too_many_to_list():
    string = np.arange(60)
    assert subsequence_kernel([string], length=12, decay=1, normalize=False).item() == pytest.approx(
        1399358844975
    )


def test_a_tiny_decay_does_not_underflow_when_normalised():
    assert subsequence_kernel([[0, 1, 2, 3]], [[1, 2, 3, 4]], decay=1e-200).item() == pytest.approx(0.5)


def test_a_string_of_100_000_symbols():
    value = subsequence_kernel([np.zeros(100_000, dtype=int)], length=2, decay=1, normalize=False).item()
    assert value == pytest.approx((100_000 * 99_999 / 2) ** 2)


def test_features_spell_their_subsequence_and_unknown_symbols_count_in_the_norm():
    string = np.array([2, 0, 7, 2, 1])
    counts = enumerated(string, 2, 0.5)
    expected = np.array([[counts[first, second] for second in range(3)] for first in range(3)])
    features = subsequence_features([string], length=2, decay=0.5, n_symbols=3, sqrt=True)
    np.testing.assert_allclose(features.toarray().reshape(3, 3), np.sqrt(expected / sum(counts.values())))


@pytest.mark.parametrize(
    "settings", [{"length": 0}, {"length": 2.5}, {"decay": 0}, {"decay": 1.1}, {"decay": np.nan}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(SeqkernError, match=next(iter(settings))):
        subsequence_kernel([[1, 2, 3]], **settings)


def test_features_that_cannot_fit_are_refused():
    with pytest.raises(SeqkernError, match="too many subsequences"):
        subsequence_features([np.arange(64)], length=6, decay=0.5, n_symbols=64)
    with pytest.raises(SeqkernError, match=r"GB.*dhmm"):
        subsequence_features([np.arange(200)] * 200, length=3, decay=0.5, n_symbols=200)


def test_sparse_gram_with_rare_and_common_columns_on_one_thread_and_two():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(300, 40)) * (rng.random((300, 40)) < np.linspace(0, 0.5, 40))
    with threadpool_limits(1):
        gram = sparse_gram(csr_array(dense))
    with threadpool_limits(2):
        np.testing.assert_array_equal(sparse_gram(csr_array(dense)), gram)
    np.testing.assert_allclose(gram, dense @ dense.T, atol=1e-12)
    np.testing.assert_allclose(sparse_gram(csr_array(dense[:50]), csr_array(dense)), gram[:50], atol=1e-12)
