import csv
import io

import pandas as pd
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Recording
from seqkern.corpus.corpus import read_corpus, save_corpus
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.io.tables.csv_files import read_csv, write_csv

PLAIN = "path,label,speaker,start,end\nwav/a 1.wav,NA,03,0.25,1.125\nwav/zoë.wav,None,8,0,0.5\n"
HOSTILE = [
    "<script>",
    "=1+1",
    "$(x)",
    "{a}",
    "%",
    "_",
    "../",
    "@x",
    "+x",
    "-1",
    "'=x",
    'a,"b";c',
    "a\\b",
    "a\r=b",
]


@pytest.fixture
def load(sound, tmp_path):
    sound("wav/a 1.wav", 2)
    sound("wav/zoë.wav", 2)

    def write_and_load(text, encoding="utf-8", name="m.csv", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_corpus(tmp_path / name, DataOptions(**options))

    return write_and_load


def test_a_manifest_gives_segments_with_text_kept_as_text(load, tmp_path):
    corpus = load(PLAIN.replace("end\n", "end,vowel_onset\n").replace("1.125", "1.125,0.75"))
    assert corpus.table.label.tolist() == ["NA", "None"]
    assert corpus.table.name.tolist() == ["a 1.wav@0.25-1.125", "zoë.wav@0-0.5"]
    assert corpus.table.duration.tolist() == [0.875, 0.5]
    first, second = corpus.utterances()
    assert first.audio == Recording(str(tmp_path / "wav/a 1.wav"), 0.25, 1.125)
    assert (first.speaker, first.onset, second.onset) == ("03", 0.5, None)
    assert [utterance.speaker for utterance in corpus.utterances([1, 0])] == ["8", "03"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8-sig"),
        (PLAIN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (PLAIN.replace("\n", "\r"), "utf-8"),
        (PLAIN.replace(",", ";").replace(".25", ",25").replace(".125", ",125"), "utf-8"),
        ("sep=;\n" + PLAIN.replace(",", ";"), "utf-8"),
        (PLAIN.replace("/", "\\"), "utf-8"),
        (PLAIN.replace("ë", "e\u0308"), "utf-8"),
        (PLAIN.replace(",", " , ").replace("path , label", "FileName , LABEL"), "utf-8"),
        ("Audio,,,,\n\n" + PLAIN.replace("\n", ",\n,,,,\n").replace("path", "file"), "utf-8"),
        (PLAIN + PLAIN.splitlines()[0], "utf-8"),
    ],
)
def test_a_spreadsheets_way_of_saving_changes_nothing(load, text, encoding):
    assert load(text, encoding).digest == load(PLAIN).digest


@pytest.mark.parametrize("header", ["Class", "emotion"])
def test_other_words_for_label(load, header):
    corpus = load(PLAIN.replace("label", header))
    assert corpus.table.label.tolist() == ["NA", "None"]
    assert corpus.origins["classes"] == f"the column {header.lower()}"


def test_options_fit_an_existing_sheet(load, tmp_path):
    sheet = "File,Mood Code,Name,Duration\na 1.wav,1,ann,long\nzoë.wav,2,bo,short\n"
    with pytest.raises(SeqkernError, match="Its columns: File, Mood Code, Name, Duration"):
        load(sheet)
    with pytest.raises(SeqkernError, match=r"no text in a column mood\. Its columns: .*mood_code"):
        load(sheet, label_column="mood")
    with pytest.raises(SeqkernError, match="audio_root="):
        load(sheet, label_column="mood code", audio_root=str(tmp_path / "elsewhere"))
    corpus = load(sheet, label_column="Mood Code", speaker_column="name", audio_root=str(tmp_path / "wav"))
    assert corpus.table[["label", "speaker", "given_duration", "duration"]].to_numpy().tolist() == [
        ["1", "ann", "long", 2.0],
        ["2", "bo", "short", 2.0],
    ]


def test_a_pattern_fills_only_what_the_manifest_lacks(load):
    corpus = load("path,label\nwav/a 1.wav,x\nwav/zoë.wav,y\n", pattern="{label}/{speaker:1}*")
    assert corpus.table[["label", "speaker"]].to_numpy().tolist() == [["x", "a"], ["y", "z"]]
    assert corpus.origins == {"classes": "the column label", "speakers": "the pattern", "unit": "speaker"}


def test_every_bad_row_is_listed_with_its_cause(load):
    bad = {
        "wav/zoë.wav,a,soon,1": "line 3: start is soon",
        'wav/zoë.wav,a,0,"1,250"': "line 4: end is 1,250, which reads two ways",
        "wav/zoë.wav,a,,1": "line 5: has an end but no start",
        ",a": "line 6: names no file",
        "wav/zoë.wav,a,0,1,,,extra": "line 7: has more cells",
        "wav/zoë.wav,a,1,0.5": "@1-0.5: a segment must",
        "wav/zoë.wav,a,0,1500": "@0-1500: the recording ends at 2.000 s",
        "wav/zoë.wav,a,0,1,1.5": "@0-1: its vowel onset lies outside",
        "wav/zoë.wav,a,0,0.7,,2": "@0-0.7: its split is 2",
        "wav/zoë.wav,,0,0.8": "@0-0.8: has no label",
        "wav/gone.wav,a": "wav/gone.wav: missing",
    }
    text = "\n".join(["path,label,start,end,vowel_onset,split", "wav/zoë.wav,a,1,2.03", *bad])
    with pytest.raises(SeqkernError) as refusal:
        load(text)
    assert [cause for cause in bad.values() if cause not in str(refusal.value)] == []
    assert load(text, skip_unusable=True).table.duration.tolist() == [1.0]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (PLAIN, "cp1252", "line 3: not UTF-8"),
        ("clip,mood\na,x\n", "utf-8", "path_column= .* Found: clip, mood"),
        ("path,label,Label\n", "utf-8", "more than one column is called label"),
        ('path,label\n"a.wav,x\nb.wav,y\n', "utf-8", "line 2: .*quotation marks"),
        ("path,label\na.wav,\0\n", "utf-8", "not a text file"),
        ("path,label\n", "utf-8", "holds no sequences"),
    ],
)
def test_an_unreadable_manifest_is_explained(load, text, encoding, message):
    with pytest.raises(SeqkernError, match=message):
        load(text, encoding)


def test_likely_slips_are_noted(load):
    summary = load(
        "path,label,speaker\nwav/zoë.wav,sad,3\nwav/zoë.wav,Sad.,03\nwav/a 1.wav,\x1b[2J,\n"
    ).describe()
    for note in ("Sad. and sad", "03 and 3", "No speaker is given for 1 of 3", "labelled apart", r"\x1b[2J"):
        assert note in summary


def test_hostile_text_survives_both_files_and_never_starts_a_formula(sound, tmp_path):
    names = [f"{text.replace('../', 'a..b')}.wav" for text in HOSTILE]
    for name in names:
        sound(name)
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = [
            (name, f"'{text}" if text[0] == "'" else text, "dev")
            for name, text in zip(names, HOSTILE, strict=True)
        ]
        csv.writer(file).writerows(
            [("path", "label", "split"), *((f"./{name}", *rest) for name, *rest in rows)]
        )
    corpus = load_corpus(tmp_path / "in.csv")
    assert (corpus.table.label.tolist(), corpus.table.name.tolist()) == (HOSTILE, names)

    for manifest in (tmp_path / "out.csv", tmp_path / "far/away/out.csv"):
        write_csv(corpus.manifest(manifest.parent), manifest)
        pd.testing.assert_frame_equal(load_corpus(manifest).table, corpus.table)
        cells = [
            cell
            for row in csv.reader(io.StringIO(manifest.read_bytes().decode(), newline=""))
            for cell in row
        ]
        assert [cell for cell in cells if cell.startswith(("=", "@", "+", "-"))] == ["-1"]

    save_corpus(corpus, tmp_path / "corpus.json")
    loaded = read_corpus(tmp_path / "corpus.json")
    pd.testing.assert_frame_equal(loaded.table, corpus.table)
    assert vars(loaded) | {"table": None} == vars(corpus) | {"table": None}


def test_a_subset_keeps_its_names_and_folds_through_a_manifest(load, tmp_path):
    corpus = load(PLAIN)
    subset = corpus.subset(corpus.table.speaker == "8")
    subset.table["fold"] = "2"
    write_csv(subset.manifest(tmp_path / "out"), tmp_path / "out/folds.csv")
    assert subset.manifest(None).path.tolist() == [str(tmp_path / "wav/zoë.wav")]
    assert (tmp_path / "out/folds.csv").read_text().splitlines() == [
        "path,label,speaker,fold,start,end,sequence_name",
        "../wav/zoë.wav,None,8,2,0.0,0.5,zoë.wav@0-0.5",
    ]
    assert load_corpus(tmp_path / "out/folds.csv").digest == subset.digest != corpus.digest


def test_the_digest_follows_content_and_columns(load, sound):
    digests = {
        load(PLAIN).digest,
        load(PLAIN.replace("NA", "x")).digest,
        load(PLAIN.replace("03", "3")).digest,
    }
    sound("wav/zoë.wav", 2, rate=16_000)
    assert len(digests | {load(PLAIN).digest}) == 4


def test_write_csv_guards_text_and_leaves_numbers():
    stream = io.StringIO()
    write_csv(pd.DataFrame({"=a": ["=1+1", "-1.5", None, "-x"], "n": [-1.0, 2, 3, 4]}), stream)
    assert stream.getvalue() == "'=a,n\n'=1+1,-1.0\n-1.5,2.0\n,3.0\n'-x,4.0\n"


def test_a_lone_sign_is_no_formula_and_every_cell_comes_back(tmp_path):
    cells = ["-", "+", "'-", "'+", "--", "=", "-\n1"]
    write_csv(pd.DataFrame({"-": cells}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "-\n-\n+\n''-\n''+\n'--\n'=\n\"'-\n1\"\n"
    assert read_csv(tmp_path / "a.csv")["-"].tolist() == cells
