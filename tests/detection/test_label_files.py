import re

import pytest

from seqkern import SeqkernError
from seqkern.core.records import Event
from seqkern.io.label_files import ENDINGS, labelled_stem, read_labels, write_labels

ODD = [
    Event(0.0, 0.5, 'say "ä" 鳥'),
    Event(0.25, 1.125, "=1+1; a,b"),
    Event(0.3, 0.4, "12"),
    Event(2.0, 2.5, "\\n"),
]
PLAIN = [Event(0.5, 1.25, "a"), Event(2.0, 3.0, "b c")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"


@pytest.mark.parametrize("kind", ENDINGS)
@pytest.mark.parametrize("events", [ODD, []])
def test_odd_labels_and_overlaps_survive_a_round_trip(kind, events, tmp_path):
    write_labels(path := tmp_path / f"a.b{ENDINGS[kind]}", events, kind, 3.0, 8000)
    assert read_labels(path) == events
    assert labelled_stem(path) == tmp_path / "a.b"


@pytest.mark.parametrize("kind", ENDINGS)
def test_a_tab_in_a_label_starts_no_cell(kind, tmp_path):
    write_labels(path := tmp_path / f"a{ENDINGS[kind]}", [Event(0, 1, "a\tb\nc")], kind, 1.0, 8000)
    assert read_labels(path) == [Event(0, 1, "a b c")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "0.5\t1.25\ta\n\\\t100.0\t900.0\n2\t3\tb c\n",
        "0,5\t1,25\ta\r\n\r\n2,0\t3,0\tb c\r\n\t\t\r\n",
        "My labels\nstart end label\n2.0 3.0 b c\n0.5  1.25 a",
        "0,5;1,25;a\n2;3;b c\n",
        "0.5,1.25,a\n2,3,b c\n",
        f"{RAVEN}\tSpecies\n1\tWaveform 1\t1\t0.5\t1.25\t0\t9\ta\n1\tSpectrogram 1\t1\t0.5\t1.25\t0\t9\ta\n"
        "2\tSpectrogram 1\t1\t2\t3\t0\t9\tb c\n",
    ],
)
def test_text_files_as_people_save_them(text, encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_labels(tmp_path / "a.txt") == PLAIN


def test_rttm_gives_a_start_and_a_duration(tmp_path):
    (tmp_path / "a.rttm").write_text(";; a comment\nSPEAKER a 1 0.5 0.75 <NA> <NA> ann <NA> <NA>\n")
    assert read_labels(tmp_path / "a.rttm") == [Event(0.5, 1.25, "ann")]


def test_a_short_textgrid_with_several_tiers_needs_one_named(tmp_path):
    tiers = '"IntervalTier" "words" 0 3 2 0 1 "" 1 3 "hi" "IntervalTier" "phones" 0 3 1 0 3 "h" '
    tiers += '"TextTier" "tones" 0 3 1 2 "H"'
    head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n3\n'
    (path := tmp_path / "a.TextGrid").write_text(head + tiers.replace(" ", "\n") + "\n")
    with pytest.raises(SeqkernError, match=r"label_column=.*words, phones, tones"):
        read_labels(path)
    assert read_labels(path, "Words") == [Event(1, 3, "hi")]
    assert read_labels(path, "tones") == [Event(2, 2, "H")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0\t1\ta\n2\tb\n", "line 2: needs a start and an end"),
        ("a.txt", "the cat sat\n", "line 1: needs a start and an end"),
        ("a.txt", "2\t1\ta\n", "line 1: an event must start"),
        ("a.txt", f"{RAVEN}\tWho\tNotes\n", "label_column="),
        ("a.rttm", "SPEAKER a 1 0.5\n", "line 1: an RTTM line"),
        ("a.TextGrid", "hello", "not a TextGrid"),
    ],
)
def test_a_fault_is_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(SeqkernError, match=f"{name}.*{message}"):
        read_labels(tmp_path / name)


@pytest.mark.parametrize("start", ["NaN", "n/a", "#REF!", "about 1"])
def test_a_first_event_with_a_bad_time_is_not_taken_for_a_header(tmp_path, start):
    (path := tmp_path / "a.txt").write_text(f"{start}\t1.5\ta\n2\t3\tb\n")
    with pytest.raises(SeqkernError, match="line 1"):
        read_labels(path)


@pytest.mark.parametrize("separator", ["\t", ";", ","])
@pytest.mark.parametrize("header", [[], [["Begin Time (s)", "End Time (s)", "Annotation"]]])
def test_labels_that_a_spreadsheet_has_quoted_read_the_same(tmp_path, separator, header):
    rows = [*header, ["0.5", "1", "wren, young"]]
    text = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    (path := tmp_path / "a.txt").write_text(text)
    assert read_labels(path) == [Event(0.5, 1, "wren, young")]


def test_selections_that_share_a_number_are_all_kept(tmp_path):
    rows = "1\tSpectrogram 1\t1\t0.5\t1.25\t0\t9\ta\n1\tSpectrogram 1\t1\t2\t3\t0\t9\tb c\n"
    (path := tmp_path / "a.txt").write_text(f"{RAVEN}\tSpecies\n{rows}")
    assert read_labels(path) == PLAIN


@pytest.mark.parametrize("tier", [None, "events"])
def test_tiers_that_share_a_name_are_all_kept(tier, tmp_path):
    write_labels(path := tmp_path / "a.TextGrid", ODD, "textgrid", 3.0, 8000)
    path.write_text(re.sub(r"events \d", "events", path.read_text("utf-8")), "utf-8")
    assert read_labels(path, tier) == ODD
