import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from seqkern.core.errors import SeqkernError
from seqkern.features.standardize import Standardize


@pytest.mark.parametrize(("scale", "mean"), [(1, 0), (1e-6, 0), (1, 1e6)])
def test_matches_scikit_learn_in_float64(scale, mean):
    frames = (scale * np.random.default_rng(0).normal(size=(200, 3)) + mean).astype(np.float32)
    scaled = Standardize().fit(np.split(frames[:150], 50)).transform([frames[150:]])[0]
    exact = frames.astype(np.float64)
    assert scaled.dtype == np.float32
    np.testing.assert_allclose(scaled, StandardScaler().fit(exact[:150]).transform(exact[150:]), atol=1e-6)


def test_a_constant_feature_is_centred_and_borrows_the_others_scale():
    model = Standardize().fit([np.array([[0.1, -2], [0.1, 2]])] * 3)
    np.testing.assert_allclose(model.transform([[[0.1, 0], [1.1, 2]]])[0], [[0, 0], [0.5, 1]])


def test_another_width_is_refused():
    with pytest.raises(SeqkernError, match="expected 2"):
        Standardize().fit([np.eye(2)]).transform([np.eye(3)])
