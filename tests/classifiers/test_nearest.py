import numpy as np
import pytest
from scipy.spatial.distance import cdist

from seqkern.classifiers.nearest import NearestFrameClassifier, VQClassifier
from seqkern.core.errors import SeqkernError

RNG = np.random.default_rng(0)
Y = np.array(["a", "b", "a", "b", "c"])
X = [
    RNG.normal(size=(size, 3)) + 5 * shift
    for size, shift in zip([9, 7, 4, 8, 1], [0, 1, 0, 1, 2], strict=True)
]
NEW = [RNG.normal(size=(size, 3)) + 5 * shift for size, shift in zip([1, 6, 3], range(3), strict=True)]


def distortions(references):
    table = [[cdist(frames, some, "sqeuclidean").min(axis=1).mean() for some in references] for frames in NEW]
    return np.array(table) / np.concatenate(references).var(axis=0).sum()


def class_frames(label):
    return np.concatenate([frames for frames, own in zip(X, Y, strict=True) if own == label])


def test_nearest_frame_scores_match_brute_force():
    expected = distortions([class_frames(label) for label in "abc"])
    np.testing.assert_allclose(NearestFrameClassifier().fit(X, Y).class_scores(NEW), -expected, rtol=1e-5)


def test_a_codebook_of_one_is_the_class_mean():
    expected = distortions([class_frames(label).mean(axis=0, keepdims=True) for label in "abc"])
    np.testing.assert_allclose(VQClassifier(1).fit(X, Y).class_scores(NEW), -expected, rtol=1e-5)


@pytest.mark.parametrize("model", [NearestFrameClassifier(), VQClassifier()], ids=repr)
@pytest.mark.parametrize(("scale", "mean"), [(1e-6, 0), (1, 1e6)])
def test_units_change_nothing_even_with_more_clusters_than_frames(model, scale, mean):
    expected = model.fit(X, Y).class_scores(NEW)
    train, test = ([(scale * frames + mean).astype(np.float32) for frames in side] for side in (X, NEW))
    np.testing.assert_allclose(model.fit(train, Y).class_scores(test), expected, rtol=0.1)
    assert model.predict(test).tolist() == ["a", "b", "c"]


def test_too_many_frames_are_refused_with_a_method_that_fits():
    with pytest.raises(SeqkernError, match=r"29 training frames.*vq"):
        NearestFrameClassifier(max_frames=20).fit(X, Y)
