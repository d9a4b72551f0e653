"""The demo corpora, and ISOLET's and AN4's layouts filled with generated letters."""

import json
import shutil
from importlib import metadata
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import soundfile

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.datasets import alignment, an4
from seqkern.datasets.demo import write_letters
from seqkern.io.audio import waveforms

aligns = pytest.mark.skipif(not find_spec("pocketsphinx"), reason="needs PocketSphinx")


def test_demo_letters_are_seeded_and_a_replaced_one_is_noticed(isolated, tmp_path):
    corpus = load_corpus("demo-letters")
    assert (corpus.title, corpus.synthetic, corpus.table.speaker.nunique()) == ("Synthetic letters", True, 15)
    assert corpus.table.label.value_counts().to_dict() == dict.fromkeys("BCDEGPTVZ", 30)
    first = write_letters(tmp_path / "again", 1)[0]["path"]
    assert (
        load_corpus(tmp_path / "again", DataOptions(pattern="{label}")).table.digest[0]
        == corpus.table.digest[0]
    )
    write_letters(tmp_path / "other", 1, seed=1)
    shutil.copy(tmp_path / "other" / first, corpus.table.path[0])
    assert (load_corpus("demo-letters").table.digest != corpus.table.digest).sum() == 1

    rises = []
    for utterance in corpus.utterances(corpus.table.label == "E"):
        samples, onset = waveforms.read(utterance.audio).samples, round(utterance.onset * 16_000)
        rises.append(samples[onset : onset + 320].std() / samples[onset - 400 : onset - 80].std())
    assert min(rises) > 3


def test_demo_emotions_cross_voices_emotions_and_sentences(isolated):
    table = load_corpus("demo-emotions").table
    assert table[["speaker", "label", "sentence"]].nunique().tolist() == [6, 7, 5]
    assert table.digest.nunique() == len(table) == 210
    durations = table.groupby("label").duration.mean()
    assert durations["fear"] < durations["neutral"] < durations["sadness"]


@aligns
def test_isolet_gives_its_e_set_with_the_conventional_split(isolated, tmp_path, monkeypatch):
    folder = tmp_path / "corpora/isolet"
    written = pd.DataFrame(write_letters(folder, 90)).set_index("path")
    shutil.copy(folder / written.index[0], folder / written.index[0].replace("-B1", "-A1"))
    for file in (folder / "isolet5/msyn4").iterdir():
        file.rename(file.with_name(file.name.upper()))
    corpus = load_corpus("isolet-eset", DataOptions(isolet=str(folder)))
    table = corpus.table
    assert (corpus.title, corpus.synthetic, len(corpus)) == ("ISOLET E-set", True, 90)
    assert table.speaker[table.split == "test"].tolist() == ["msyn4"] * 18
    trained = table[table.split == "train"].set_index("name")
    assert (trained.label == written.label[trained.index]).all()
    errors = (trained.vowel_onset - written.vowel_onset[trained.index]).abs()
    assert errors.count() > 60
    assert errors.median() < 0.03

    monkeypatch.setattr(alignment, "_align_all", None)  # so only the cache can answer
    monkeypatch.setenv("SEQKERN_DATA", str(folder.parent))
    assert load_corpus("isolet-eset").digest == load_corpus(folder).digest == corpus.digest


def test_isolet_must_be_supplied(isolated, tmp_path):
    with pytest.raises(SeqkernError, match=r"(?s)licensed.*folder isolet.*demo"):
        load_corpus("isolet-eset")
    with pytest.raises(SeqkernError, match="no E-set recordings"):
        load_corpus("isolet-eset", DataOptions(isolet=str(tmp_path)))


@aligns
def test_an_alignment_follows_content_and_not_company(isolated, tmp_path):
    rows = write_letters(tmp_path, 9)
    recordings = [alignment.Transcribed(tmp_path / row["path"], [row["label"]]) for row in rows]
    pronunciations = {letter: [phones] for letter, phones in alignment.E_SET.items()}
    forwards = alignment.align(recordings, pronunciations)
    shutil.rmtree(isolated)
    assert alignment.align(recordings[::-1], pronunciations) == forwards[::-1]
    recordings[1].path.write_text("no longer audio")
    assert forwards[1]
    assert alignment.align(recordings[:2], pronunciations) == [forwards[0], []]


@aligns
def test_an4s_layout_is_cut_into_e_set_letters(isolated, tmp_path, sound):
    rows = {row["label"]: row for row in write_letters(tmp_path / "letters", 9)}
    pieces = [soundfile.read(tmp_path / "letters" / rows[letter]["path"])[0] for letter in "CGT"]
    sound("an4/wav/an4_clstk/msyn/an1-msyn-b.wav", rate=16_000, samples=np.concatenate(pieces))
    etc = tmp_path / "an4/etc"
    etc.mkdir()
    (etc / "an4.dic").write_text("C  S IY\nGEE  JH IY\nT  T IY\nT(2)  T IH\nYES  Y EH S\n")
    (etc / "an4_train.transcription").write_text("<s> C GEE T </s> (an1-msyn-b)\n")
    (etc / "an4_test.transcription").write_text("YES (an2-msyn-b)\n")
    corpus = load_corpus(tmp_path / "an4")
    assert corpus.table[["label", "speaker"]].to_numpy().tolist() == [["C", "msyn"], ["T", "msyn"]]
    onsets = [rows["C"]["vowel_onset"], rows["T"]["vowel_onset"] + sum(map(len, pieces[:2])) / 16_000]
    np.testing.assert_allclose(corpus.table.vowel_onset, onsets, atol=0.04)
    assert "not the published corpus" in corpus.describe()


def test_known_times_need_no_aligner_and_fit_only_their_own_sound(isolated, tmp_path, sound, monkeypatch):
    recording = sound("an4/wav/an1-msyn-b.wav", 1, 16_000)
    for name, text in {"an4.dic": "B B IY", "an4_train.transcription": "B (an1-msyn-b)"}.items():
        (tmp_path / "an4" / name).write_text(text)
    (tmp_path / "an4/an4_test.transcription").write_text("YES (an2-msyn-b)")
    key = alignment.question_key(alignment.Transcribed(recording, ["B"]), {"B": ["B IY"]})
    (tmp_path / "times.json").write_text(json.dumps({key: [["B", 0.2, 0.6, 0.3]]}))
    monkeypatch.setattr(an4, "KNOWN_TIMES", tmp_path / "times.json")
    monkeypatch.setattr(alignment, "version", lambda _: metadata.version("not-installed"))
    assert load_corpus(tmp_path / "an4").table.vowel_onset.tolist() == [0.3]
    sound("an4/wav/an1-msyn-b.wav", 0.9, 16_000)
    with pytest.raises(SeqkernError, match="needs PocketSphinx"):
        load_corpus(tmp_path / "an4")
