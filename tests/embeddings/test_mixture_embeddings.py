import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Utterance
from seqkern.embeddings.score_vectors import MAX_TRAINING_SEQUENCES, ScoreVectors, UtteranceMixtures
from seqkern.embeddings.segments import SegmentModel
from seqkern.embeddings.supervectors import BackgroundStatistics, Supervector
from seqkern.mixtures.statistics import heaviest

EMBEDDINGS = [
    make_pipeline(SegmentModel(3)),
    make_pipeline(SegmentModel(3, n_components=2)),
    make_pipeline(SegmentModel(3, n_components=2, covariance_type="diag")),
    make_pipeline(UtteranceMixtures(3), ScoreVectors()),
    make_pipeline(BackgroundStatistics(4), Supervector()),
]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sequences(lengths=(30, 41, 25, 60), n_features=3):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(n, n_features)) + 3 * rng.integers(0, 2, (n, 1)) for n in lengths]


@pytest.mark.parametrize(
    ("covariance_type", "n_components", "dimensions"),
    [
        ("diag", 1, [78, 156, 234, 312, 390, 468]),
        ("full", 1, [819, 1638, 2457, 3276, 4095, 4914]),
        ("full", 2, [1638, 3276, 4914, 6552]),
    ],
)
def test_dimensions_are_those_of_tables_6_and_7(covariance_type, n_components, dimensions):
    for n_segments, dimension in enumerate(dimensions, 1):
        model = SegmentModel(n_segments, covariance_type=covariance_type, n_components=n_components)
        assert model.transform(sequences([12], 39)).shape == (1, dimension)


def test_segments_hold_their_means_and_covariances():
    X = sequences([30])
    parts = np.split(X[0], 2)
    full = [[*part.mean(axis=0), *np.cov(part.T, bias=True)[np.triu_indices(3)]] for part in parts]
    diagonal = [[*part.mean(axis=0), *part.var(axis=0)] for part in parts]
    np.testing.assert_allclose(SegmentModel(2).transform(X)[0], np.ravel(full), rtol=1e-6)
    np.testing.assert_allclose(
        SegmentModel(2, covariance_type="diag").transform(X)[0], np.ravel(diagonal), rtol=1e-6
    )


def test_a_sequence_shorter_than_its_segments_repeats_frames():
    vector = SegmentModel(4, covariance_type="diag").transform([np.array([[5.0], [7.0]])])[0]
    assert vector.tolist() == [5, 0, 5, 0, 7, 0, 7, 0]


@pytest.mark.parametrize(("counts", "means"), [((3, 9), [8, 0]), ((9, 3), [0, 8]), ((6, 6), [0, 8])])
def test_components_come_heaviest_first_whatever_the_frames_order(counts, means):
    frames = np.repeat([0.0, 8.0], counts)[:, None]
    ridge = 0.01 * frames.var()
    for vector in SegmentModel(n_components=2, regularisation=0.01).transform([frames, frames[::-1]]):
        np.testing.assert_allclose(vector, [means[0], ridge, means[1], ridge], atol=1e-6)


@pytest.mark.parametrize("n_components", [1, 3])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 2e-7), (np.float32, 1e-4)])
def test_score_vectors_are_mean_log_likelihoods(n_components, dtype, tolerance, monkeypatch):
    monkeypatch.setattr("seqkern.mixtures.statistics.block_length", lambda *_: 0)
    described = UtteranceMixtures(n_components).transform(
        [x.astype(dtype) for x in sequences([30, 600, 1, 25])]
    )
    scores = ScoreVectors().fit(described[:2]).transform(described)
    for row, column in np.ndindex(4, 2):
        frames, (_, *mixture) = described[row]["frames"], described[column].values()
        joint = [
            np.log(w) + multivariate_normal(m, c).logpdf(frames) for w, m, c in zip(*mixture, strict=True)
        ]
        assert scores[row, column] == pytest.approx(logsumexp(joint, axis=0).mean(), rel=tolerance)


def test_a_score_depends_on_its_own_two_sequences_only():
    X = [x.astype(np.float32) for x in sequences()]
    pipeline = make_pipeline(UtteranceMixtures(), ScoreVectors())
    whole = pipeline.fit_transform(X)
    np.testing.assert_allclose(pipeline.fit([X[3], X[1]]).transform([X[0]]), whole[:1, [3, 1]], rtol=1e-5)


def test_score_vectors_refuse_what_they_cannot_do():
    with pytest.raises(SeqkernError, match="supervector-svm"):
        UtteranceMixtures().fit(sequences([1]) * (MAX_TRAINING_SEQUENCES + 1))
    with pytest.raises(SeqkernError, match="have 768"):
        UtteranceMixtures().transform(sequences([2], 768))
    with pytest.raises(SeqkernError, match="put UtteranceMixtures first"):
        ScoreVectors().fit(sequences())


@pytest.mark.parametrize("n_heaviest", [None, 2])
def test_map_means_follow_the_closed_form_and_its_limits(n_heaviest):
    X = sequences()
    background = BackgroundStatistics(3, n_heaviest=n_heaviest).fit(X)
    weights, means, variances = heaviest(background.model_.mixture, n_heaviest)
    deviations = np.sqrt(variances)
    assert len(weights) == (n_heaviest or 3)
    posteriors = softmax(np.log(weights) + norm.logpdf(X[0][:, None], means, deviations).sum(axis=2), axis=1)
    counts = posteriors.sum(axis=0)[:, None]
    own_means, share = posteriors.T @ X[0] / counts, counts / (counts + 16)
    for relevance, expected in [
        (16, share * own_means + (1 - share) * means),
        (1e-9, own_means),
        (1e12, means),
    ]:
        vector = Supervector(relevance).transform(background.transform(X))[0]
        adapted = means + vector.reshape(means.shape) * deviations / np.sqrt(weights)[:, None]
        np.testing.assert_allclose(adapted, expected, atol=1e-5)


def test_continuing_the_background_ends_as_a_fresh_fit():
    X = sequences()
    resumed = BackgroundStatistics(3, max_iter=1, max_frames=99).fit(X).set_params(max_iter=5).continue_fit(X)
    np.testing.assert_array_equal(resumed.transform(X), clone(resumed).fit_transform(X))


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_degenerate_sequences_embed_finitely_and_independently(embedding):
    X = sequences([30, 1, 2, 30, 30])
    X += [
        X[0] * [1, 0, 1],
        np.zeros((20, 3)),
        np.vstack([X[0], np.full((30, 3), -23)]),
        np.tile(X[2], (9, 1)),
    ]
    X = [Utterance(x.astype(np.float32), speaker="a") for x in X]
    model = clone(embedding).fit(X)
    together = model.transform(X)
    for sequence, output in zip(X, together, strict=True):
        assert output.speaker == "a"
        assert np.isfinite(output.data).all()
        np.testing.assert_allclose(model.transform([sequence])[0].data, output.data, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1, 1e6)])
def test_units_change_no_supervector_and_shift_all_scores_alike(factor, shift):
    X = [(np.round(x * 16) / 16).astype(np.float32) for x in sequences()]
    moved = [x * np.float32(factor) + np.float32(shift) for x in X]
    for embedding, offset in [(EMBEDDINGS[3], 3 * np.log(factor)), (EMBEDDINGS[4], 0)]:
        np.testing.assert_allclose(
            clone(embedding).fit_transform(moved) + offset, clone(embedding).fit_transform(X), atol=1e-3
        )
