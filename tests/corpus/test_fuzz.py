"""Whatever a file holds, a reader gives a sound corpus or the project's own error.

Set SEQKERN_FUZZ_EXAMPLES for a longer run.
"""

import io
import os
import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from recorders import babble, encode, shortened_sphere

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.io.audio import waveforms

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
    b'clip\ttext\tbegin_ms\tduration\na.wav\t"so\t0\t50\na.wav\tit is"\t0:00.1\t50 ms\n',
    b"a.wav x\na.wav y\n",
]
LONG = b"id,time,x,y,label\n1,0,0.5,1,a\n1,1,NA,2,a\n1,2,0.1,3,a\n2,0,4,5,b\n2,1,6,0,b\n"
ARFF = b"@relation p\n@attribute a numeric\n@attribute b numeric\n@attribute c {x,y}\n@data\n1,2,x\n3,?,y\n"
JSON = (
    b'{"audio_filepath": "a.wav", "offset": 0, "duration": 0.1, "label": "x"}\n{"audio_filepath": "a.wav"}\n'
)
SOUND = babble(0, 0.32)
RECORDINGS = [
    *(
        encode(SOUND, 16_000, *kind)
        for kind in [
            ("ipod", "aac"),
            ("webm", "libopus"),
            ("mp3", "libmp3lame"),
            ("caf", "alac"),
            ("wav", "pcm_s16le"),
        ]
    ),
    2 * encode(SOUND, 16_000, "ogg", "libopus"),
    shortened_sphere((SOUND * 9000).astype(int), 16_000),
]


def stored(text, method):
    stream = io.BytesIO()
    getattr(pd.read_csv(io.BytesIO(text)), method)(stream)
    return stream.getvalue()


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


def check(data, **options):
    try:
        corpus = load_corpus(data, DataOptions(skip_unusable=True, labelled=False, **options))
    except SeqkernError:
        return
    assert corpus.describe()
    assert corpus.table.name.is_unique
    for utterance in corpus.utterances():
        values = waveforms.read(utterance.audio).samples if utterance.audio else utterance.data
        assert values.size > 0
        assert np.isfinite(values).all()


@fuzz
@given(damaged(*MANIFESTS))
def test_manifests(folder, content):
    (folder / "m.tsv").write_bytes(content)
    check(folder / "m.tsv")


@pytest.mark.parametrize(
    ("name", "originals"),
    [
        ("b.ts", [TS]),
        ("b.htk", [HTK, COMPRESSED_HTK]),
        ("b.csv", [b"x,y\n1,2\n3.5,4\n", b"1,5;2\n3;4\n", b"title\n,0,1\n0,1.5,2\n1,3,4\n", LONG]),
        ("b.arff", [ARFF]),
        ("b_TRAIN.tsv", [b"1\t0.5\t2\n2\t3\tNaN\n"]),
        ("b.jsonl", [JSON]),
        ("b.parquet", [stored(text, "to_parquet") for text in (LONG, MANIFESTS[0])]),
        ("b.xlsx", [stored(text, "to_excel") for text in (LONG, MANIFESTS[0])]),
        ("b.m4a", RECORDINGS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@fuzz
@given(data=st.data())
def test_single_files(folder, name, originals, data):
    (folder / name).write_bytes(data.draw(damaged(*originals)))
    check(folder / name)


@fuzz
@given(st.sampled_from(list(KALDI)), st.data())
def test_kaldi_folders(folder, name, data):
    for file, content in (KALDI | {name: data.draw(damaged(KALDI[name]))}).items():
        (folder / file).write_bytes(content)
    check(folder)


@fuzz
@given(damaged(b"speaker,age\n1,30\n2,41\n", b"file;room\na.wav;hall\n"))
def test_joined_tables(folder, content):
    (folder / "m.csv").write_bytes(MANIFESTS[0])
    (folder / "facts.csv").write_bytes(content)
    check(folder / "m.csv", join=[str(folder / "facts.csv")])
