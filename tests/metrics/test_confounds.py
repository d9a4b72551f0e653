import numpy as np
import pandas as pd
import pytest
import soundfile
from recorders import babble
from scipy.signal import butter, sosfilt

import seqkern

RATE = 16_000
PLANTED = {
    "the background": lambda x, rng: x + rng.normal(0, x.std() * 10 ** (-25 / 20), len(x)),
    "the bandwidth": lambda x, _: sosfilt(butter(14, 3400, fs=RATE, output="sos"), x),
    "the level": lambda x, _: x / 4,
    "the length": lambda x, _: np.tile(x, 2),
}


def evaluated(folder, spoil=None, n_classes=2, suffix="wav", **columns):
    """Arbitrary labels, of which one has its recordings spoiled."""
    rng, rows = np.random.default_rng(0), []
    for number in range(24 * n_classes):
        label, sound = number % n_classes, np.pad(babble(number, rng.uniform(0.3, 0.45)), 2000)
        sound = sound + rng.normal(0, 3e-4, len(sound))
        path = folder / f"{number}.{'wav' if label else suffix}"
        soundfile.write(path, spoil(sound, rng) if spoil and not label else sound, RATE)
        rows.append(
            {"path": path, "label": f"c{label}", "speaker": f"s{number // 6}"}
            | {k: f(number) for k, f in columns.items()}
        )
    pd.DataFrame(rows).to_csv(folder / "list.csv", index=False)
    return seqkern.evaluate(folder / "list.csv", methods="chance")


@pytest.mark.parametrize("cue", PLANTED)
def test_a_planted_confound_comes_first_in_the_report(cue, tmp_path):
    result = evaluated(tmp_path, PLANTED[cue])
    assert [note for note in result.notes if note.startswith(f"Possible confound: {cue}")]
    assert cue in result.html().partition("<h2>")[0].partition("rely on this yet")[2]


def test_a_format_and_columns_that_follow_the_label_are_found(tmp_path):
    columns = {
        "site": lambda n: "ab"[n % 2],
        "age": lambda n: 20 + 30 * (n % 2) + n // 2,
        "room": lambda n: n % 3,
    }
    checked = evaluated(tmp_path, suffix="flac", **columns).confounds
    assert checked["cue"][checked["found"]].tolist() == [
        "the file format",
        "the column site",
        "the column age",
    ]


def test_one_spoiled_class_among_many_is_named(tmp_path):
    assert "tells c0 from the rest" in evaluated(tmp_path, PLANTED["the background"], 6).notes[0]


def test_clean_data_is_left_alone(tmp_path):
    result = evaluated(tmp_path, take=lambda n: n // 2 % 3, remark=str, category=lambda n: n % 2)
    assert len(result.confounds) == 7
    assert not result.confounds["found"].any()


def test_a_column_that_follows_a_number_is_found():
    X, age = list(np.random.default_rng(0).normal(size=(40, 9, 2))), np.arange(40)
    corpus = seqkern.make_corpus(X, age=age, school=age < 18)
    assert (
        "the column school alone tells high from low age"
        in seqkern.evaluate(corpus, regress="age", methods="chance").notes[0]
    )


@pytest.mark.parametrize(("n_speakers", "is_found"), [(10, False), (100, True)])
def test_a_strong_cue_is_reported_only_if_it_is_more_than_luck(n_speakers, is_found):
    """The site agrees with the label for four speakers in five, which ten speakers often do by chance."""
    rng, speakers = np.random.default_rng(0), np.repeat(np.arange(n_speakers), 3)
    labels = speakers % 2
    corpus = seqkern.make_corpus(
        list(rng.normal(size=(len(labels), 20, 2))), labels, speakers, site=labels ^ (speakers % 10 < 2)
    )
    line = seqkern.evaluate(corpus, methods="chance").confounds.set_index("cue").loc["the column site"]
    assert line["uar"] == 80
    assert line["found"] == is_found
