import numpy as np
import pytest

from seqkern.kernels.warping import warping_distances


def by_the_book(a, b, allowed=lambda i, j: True):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if allowed(i, j):
            table[i + 1, j + 1] = np.sum((a[i] - b[j]) ** 2) + min(
                table[i, j], table[i, j + 1], table[i + 1, j]
            )
    return table[-1, -1]


def sequences(count, lengths, seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(rng.integers(*lengths), 2)) for _ in range(count)]


def test_free_warping_of_unequal_lengths():
    queries, references = sequences(5, (1, 15), 0), sequences(40, (1, 15), 1)
    expected = [[by_the_book(a, b) for b in references] for a in queries]
    np.testing.assert_allclose(warping_distances(queries, references), expected, rtol=1e-5)


def test_a_window_is_sakoe_and_chibas_band():
    queries, references = sequences(3, (20, 21), 0), sequences(3, (20, 21), 1)
    expected = [[by_the_book(a, b, lambda i, j: abs(i - j) <= 2) for b in references] for a in queries]
    np.testing.assert_allclose(warping_distances(queries, references, 0.1), expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_narrowest_window_still_lets_a_path_through(seed):
    queries, references = sequences(20, (1, 60), seed), sequences(40, (1, 60), seed + 10)
    narrow = warping_distances(queries, references, 1e-6)
    assert narrow.max() < 1e4
    assert (narrow >= 0.9999 * warping_distances(queries, references)).all()
