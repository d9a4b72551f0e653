import numpy as np
from threadpoolctl import threadpool_limits

from seqkern import load_model, make_method, save_model


def strokes(n, seed):
    """Synthetic pen strokes of any size and place: one arc, drawn either way, and a line."""
    rng = np.random.default_rng(seed)
    X, y = [], np.arange(n) % 3
    for label in y:
        time = np.linspace(0, 3, rng.integers(15, 40))
        arc = np.column_stack([np.cos(time), np.sin(time)])
        shape = [arc, arc[::-1], np.column_stack([np.cos(time), time / 3])][label]
        X.append(rng.uniform(0.7, 1.4) * shape + rng.normal(0, 0.3, 2) + rng.normal(0, 0.03, shape.shape))
    return X, y


def small_auto():
    return make_method("auto", n_subspaces=4, n_components=8)


def test_pen_strokes_are_recognised_also_after_saving(tmp_path):
    model = small_auto().fit(*strokes(45, 0))
    X, y = strokes(30, 1)
    assert model.score(X, y) == 1
    save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(
        load_model(tmp_path / "model").decision_function(X), model.decision_function(X)
    )


def test_one_thread_and_two_give_the_same_bits():
    X, y = strokes(70, 0)
    scores = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            scores.append(small_auto().fit(X, y).decision_function(X))
    np.testing.assert_array_equal(*scores)
