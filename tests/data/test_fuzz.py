"""Whatever a file holds, a reader gives a sound corpus or the project's own error.

Set SEQKERN_FUZZ_EXAMPLES for a longer run.
"""

import os
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seqkern.core.errors import SeqkernError
from seqkern.data.loading import load_corpus
from seqkern.data.options import DataOptions
from seqkern.io import audio

fuzz = settings(
    max_examples=int(os.environ.get("SEQKERN_FUZZ_EXAMPLES", 100)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SCRAPS = [
    *",;:\t\n\r\"'@#?|\\ .-=/\0é",
    "\ufeff",
    "\x85",
    "nan",
    "inf",
    "1e99",
    "1e999",
    "-1",
    "0",
    "9" * 400,
]
SCRAPS += [
    "a.wav",
    "a.ts",
    "item",
    "path",
    "name",
    "_fault",
    "digest",
    "sequence_name",
    "true",
    "@data",
    "..",
]
TS = b"@problemName p\n@classLabel true x y\n@data\n1,2,3:4,5,6:x\n7,8:9,?:y\n0.5:1e3:y\n"
HTK = struct.pack(">iihh6f", 3, 100_000, 8, 6, *range(6))
COMPRESSED_HTK = struct.pack(">iihh4f4h", 6, 100_000, 4, 0o2006, 1, 2, 3, 4, 5, 6, 7, 8)
MANIFESTS = [
    b"path,label,speaker,start,end,vowel_onset,split\na.wav,x,1,0,0.1,0.05,train\na.wav,y,2,0.1,0.2,,test\n",
    b"File;Emotion;item;fold;note\na.ts;x;0;1;hello\na.ts;y;2;2;\n",
]
KALDI = {
    "wav.scp": b"r1 a.wav\nr2 a.wav\n",
    "segments": b"u1 r1 0 0.1\nu2 r2 0.1 -1\n",
    "text": b"u1 x\nu2 y\n",
    "utt2spk": b"u1 s\nu2 s\n",
}


@st.composite
def damaged(draw, *originals):
    """One of `originals`, with a few stretches replaced."""
    content = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(0, 4))):
        scrap = draw(st.sampled_from(SCRAPS).map(str.encode) | st.binary(max_size=4))
        start = draw(st.integers(0, len(content)))
        content = content[:start] + scrap + content[start + draw(st.just(len(scrap)) | st.integers(0, 8)) :]
    return content


@pytest.fixture
def folder(sound, tmp_path):
    sound("a.wav")
    (tmp_path / "a.ts").write_bytes(TS)
    return tmp_path


def check(data):
    try:
        corpus = load_corpus(data, DataOptions(skip_unusable=True, labelled=False))
    except SeqkernError:
        return
    assert corpus.describe()
    assert corpus.table.name.is_unique
    for utterance in corpus.utterances():
        values = audio.read(utterance.audio).samples if utterance.audio else utterance.data
        assert values.size > 0
        assert np.isfinite(values).all()


@fuzz
@given(damaged(*MANIFESTS))
def test_manifests(folder, content):
    (folder / "m.tsv").write_bytes(content)
    check(folder / "m.tsv")


@pytest.mark.parametrize(
    ("name", "originals"),
    [("b.ts", [TS]), ("b.htk", [HTK, COMPRESSED_HTK]), ("b.csv", [b"x,y\n1,2\n3.5,4\n", b"1,5;2\n3;4\n"])],
)
@fuzz
@given(data=st.data())
def test_frame_files(folder, name, originals, data):
    (folder / name).write_bytes(data.draw(damaged(*originals)))
    check(folder / name)


@fuzz
@given(st.sampled_from(list(KALDI)), st.data())
def test_kaldi_folders(folder, name, data):
    for file, content in (KALDI | {name: data.draw(damaged(KALDI[name]))}).items():
        (folder / file).write_bytes(content)
    check(folder)
