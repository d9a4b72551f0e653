import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from toy import strokes

import seqkern
from seqkern.embeddings.quantiles import _interval_quantiles, _intervals
from seqkern.embeddings.summaries import rank_thresholds, ranks, resample_frames


@pytest.mark.parametrize("length", [1, 7, 60])
def test_convolutions_are_numpys(length):
    step = seqkern.RandomConvolutions(30).fit(strokes()[0])
    frames = np.random.default_rng(0).normal(size=(length, 3))
    rows = np.hstack([frames, np.diff(frames, axis=0, prepend=frames[:1])]).T
    shares, excesses = step._pooled([frames])[:, 0].reshape(2, 30, 4)
    for k, dilation in enumerate(step.dilations_):
        response = np.zeros(length)
        for channel, weights in zip(step.channels_[k], step.weights_[k], strict=True):
            taps = np.kron(weights, np.eye(dilation)[0])[: 8 * dilation + 1]
            response += np.correlate(np.pad(rows[channel], 4 * dilation), taps) if channel >= 0 else 0
        edge = min(4 * dilation, (length - 1) // 3) * step.inside_[k]
        above = np.maximum(response[edge : length - edge, None] - step.thresholds_[k], 0)
        np.testing.assert_allclose(shares[k], (above > 0).mean(axis=0), atol=1e-6)
        np.testing.assert_allclose(
            excesses[k], above.sum(axis=0) / np.maximum((above > 0).sum(axis=0), 1), atol=1e-4
        )


def test_quantile_vectors_give_the_laplacian_kernel():
    X = strokes(noise=1)[0]
    step = seqkern.IntervalQuantiles().fit(X[:30])
    ranked, vectors = ranks(step._quantiles(X), step.rank_thresholds_), step.transform(X)
    distances = cdist(ranked, ranked[:30], "cityblock")
    np.testing.assert_allclose(
        vectors @ vectors[:30].T, np.exp(-distances / distances[:30].mean()), atol=2e-3
    )


def test_intervals_and_their_quantiles_by_hand():
    assert [(cut.start, cut.stop) for cut in _intervals(8)][:4] == [(0, 8), (0, 4), (4, 8), (2, 6)]
    assert _interval_quantiles(np.array([8.0, 0, 1, 2, 3, 4, 5, 6, 7])).tolist() == [0, 0, 8]


def test_ranks_keep_the_order_and_are_bounded():
    values = np.random.default_rng(0).standard_cauchy((500, 1))
    thresholds = rank_thresholds(values)
    assert spearmanr(values, ranks(values, thresholds)).statistic > 0.999
    assert ranks(np.array([[-1e30], [1e30]]), thresholds).ravel().tolist() == [0, 62]


def test_resampling_by_hand():
    frames = np.array([[0.0], [3.0], [9.0]])
    assert resample_frames(frames, 2).ravel().tolist() == pytest.approx([1, 7])
    assert resample_frames(frames, 5).ravel().tolist() == pytest.approx([0, 1.5, 3, 6, 9])


def test_very_wide_frames_are_narrowed_and_still_classified():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(3, 10_000))
    (X, y, _), (test, truth, _) = strokes((4, 4)), strokes((4, 4), seed=1)
    widened = [[x @ mixing + rng.normal(size=(len(x), 10_000)) for x in side] for side in (X, test)]
    method = seqkern.make_method("auto", n_subspaces=2).fit(widened[0], y)
    assert method["embedding"].axes_.shape[0] == 3 * 96
    assert method.score(widened[1], truth) == 1
