"""On a terminal, commands say what they are doing, on one line that they leave empty."""

import numpy as np
import pandas as pd
import pytest
import soundfile


@pytest.fixture
def on_a_terminal(command, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        printed = command(*arguments)
        monkeypatch.setattr("sys.stderr.isatty", lambda: False)
        assert "\r" not in printed.out
        return printed.err

    return run


def left_on_screen(text):
    return [line.rpartition("\r")[2] for line in text.split("\n")]


def test_evaluate_names_the_method_and_fold(on_a_terminal, command, letters):
    arguments = ["evaluate", letters, "-m", "vq", "-m", "chance", "--out", "out"]
    shown = on_a_terminal(*arguments)
    assert "vq, fold 1 of 4: features: 8 of 72 recordings" in shown
    assert "chance, fold 4 of 4" in shown
    assert left_on_screen(shown) == command(*arguments).err.split("\n")


def test_train_and_detect_show_progress(on_a_terminal, letters):
    assert "Training: classifier" in on_a_terminal("train", letters, "-m", "vq", "--out", "model")
    sounds = [soundfile.read(letters.parent / path) for path in pd.read_csv(letters)["path"][:3]]
    soundfile.write("long.wav", np.concatenate([np.pad(sound, rate) for sound, rate in sounds]), sounds[0][1])
    assert "Recording 1 of 1, at 7 s" in on_a_terminal("detect", "model", "long.wav")
