"""Manifests under other names, in other formats and with facts in a second table."""

import json
from functools import partial

import pandas as pd
import pytest

import seqkern
from seqkern import SeqkernError

ROWS = [{"path": f"wav/{i}.wav", "label": "ab"[i % 2], "speaker": i // 2} for i in range(4)]
TYPED = ["xlsx", "json", "parquet"]


@pytest.fixture
def load(sound, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for row in ROWS:
        sound(row["path"], 3)

    def write_and_load(text, name="m.csv", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return seqkern.load_corpus(name, **options)

    return write_and_load


def plain(load):
    return load(pd.DataFrame(ROWS).to_csv(index=False), "plain.csv")


@pytest.mark.parametrize(
    ("header", "first", "second", "options"),
    [
        ("begin;end", "0.5;1.25", "2;2.5", {}),
        ("onset;offset", "0.5;1.25", "2;2.5", {}),
        ("offset;duration", "0.5;0.75", "2;0.5", {}),
        ("start;duration", "0,5;0,75", "2;0,5", {}),
        ("Begin Time (s);End Time (s)", "0.5;1.25", "2;2.5", {}),
        ("start_ms;end_ms", "500;1250", "2000;2500", {}),
        ("startSample;endSample", "4000;10000", "16000;20000", {}),
        ("end;length", "1.25;0.75", "2.5;0.5", {}),
        ("start;duration_ms", "0.5;750", "2;500", {"time_unit": "s"}),
        ("tmin;tmax", "0.5;1.25", "2;2.5", {}),
        ("from;to", "0:00.5;00:00:01,250", "0:02;0 days 00:00:02.5", {}),
        ("seg_start;seg_stop", "500 ms;1.25s", "2 s;2.5", {}),
        ("start;stop", "4000;10000", "16000;20000", {"time_unit": "samples"}),
        ("a;b", "500;1250", "2000;2500", {"start_column": "a", "end_column": "b", "time_unit": "ms"}),
    ],
)
def test_times_under_their_usual_names_and_units(load, header, first, second, options):
    table = load(f"path;label;{header}\nwav/0.wav;a;{first}\nwav/0.wav;b;{second}\n", **options).table
    assert table[["start", "end"]].to_numpy().tolist() == [[0.5, 1.25], [2, 2.5]]


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("start_frame,end_frame", "5,9", 'start_column="start_frame", end_column="end_frame"'),
        ("start,vowel_end_frame", "0.5,9", 'end_column="vowel_end_frame"'),
        ("onset,score", "0.5,x", 'start_column="onset"'),
        ("time,score", "0.5,x", 'ignore_column="time"'),
        ("start,duration_ms", "0.5,900", "start names no unit"),
        ("start,dur_frames", "0.5,9", 'end_column="dur_frames"'),
        ("begin,onset", "0.5,1", "could both be the start"),
        ("start,end", "4000,9000", 'time_unit="samples"'),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(load, header, cells, message):
    text = f"path,label,{header}\nwav/0.wav,a,{cells}\nwav/0.wav,b,{cells}\n"
    with pytest.raises(SeqkernError, match=message):
        load(text)
    assert load(text, ignore_column=header.split(",")).table.duration.tolist() == [3, 3]


@pytest.mark.parametrize(
    "times", ["t0,t1\n{},0,1\n{},1,2", "time_in,time_out\n{},0,1\n{},1,2", "span\n{},0-1\n{},1-2"]
)
def test_such_times_are_refused_also_where_each_file_has_one_row(load, times):
    with pytest.raises(SeqkernError, match="looks like a segment's time"):
        load("path," + times.format("wav/0.wav", "wav/1.wav"), labelled=False)


def test_columns_that_only_sound_like_times_are_text(load):
    assert load("path,label,duration,from\nwav/0.wav,a,1.5,Oslo\n").table.duration.tolist() == [3]


def test_other_formats_give_the_same_corpus(load):
    table, expected = pd.DataFrame(ROWS), plain(load).digest
    with pd.ExcelWriter("m.xlsx") as book:
        pd.DataFrame({"About": ["my study"]}).to_excel(book, sheet_name="read me")
        table.astype({"speaker": float}).to_excel(book, index=False, startrow=2, startcol=1)
    table.to_parquet("m.parquet")
    assert {seqkern.load_corpus(name).digest for name in ("m.xlsx", "m.parquet")} == {expected}
    lines = "\n".join(json.dumps(row).replace("path", "audio_filepath") for row in ROWS)
    assert load(lines, "m.json").digest == load(lines, "m.jsonl").digest == expected
    assert load(json.dumps(ROWS, indent=1), "m.json").digest == expected
    with pytest.raises(SeqkernError, match="line 5: not valid JSON"):
        load(lines + "\n{", "m.jsonl")


@pytest.mark.parametrize("mark", [",", "\t", " ", "|", ";"])
def test_a_list_without_a_header(load, mark):
    text = "".join(f"{row['path']}{mark}{row['label']}\n" for row in ROWS)
    assert load(text, "m.txt").labels.tolist() == list("abab")
    wider = text.replace("\n", f"{mark}ann\n")
    with pytest.raises(SeqkernError, match=r"Its columns: 1, 2, 3.*label_column="):
        load(wider, "m.txt")
    assert load(wider, "m.txt", label_column=2, speaker_column=3).table.speaker.tolist() == ["ann"] * 4


@pytest.mark.parametrize(
    ("header", "line", "label"),
    [
        ("mood,clip", "a;b,{}", "a;b"),
        ("gain;label;path", "0,5;a,b;{}", "a,b"),
        ("path\tlabel", "{}\t1,2,3,4", "1,2,3,4"),
        ('"path"\t"label"', '"{}"\t"a b"', "a b"),
        ("list.csv\nlabel,path", "a,{}", "a"),
        ("path\tlabel\tnote", "{}\ta\t", "a"),
    ],
)
def test_the_delimiter_is_told_from_marks_in_every_row(load, header, line, label):
    text = "\n".join([header, *(line.format(row["path"]) for row in ROWS)])
    corpus = load(text, label_column="mood" if "mood" in header else None)
    assert (corpus.labels.tolist(), corpus.table.name[3]) == ([label] * 4, "3.wav")


def test_a_last_column_of_blanks_keeps_its_header(load):
    with pytest.raises(SeqkernError, match="Its columns: path, mood"):
        load("path\tmood\nwav/0.wav\t\nwav/1.wav\t\n")


def test_a_list_of_paths_alone_or_with_unnamed_times(load, sound):
    sound("wav/a b.wav")
    assert len(load("wav/a b.wav\nwav/0.wav\n", "m.txt", labelled=False)) == 2
    with pytest.raises(SeqkernError, match="start_column=2, end_column=3"):
        load("wav/0.wav,0,1,a\nwav/0.wav,1,2,b\n", label_column=4)


@pytest.mark.parametrize(
    "texts",
    [['"Open', "x", 'shut"', "x"], ['"No," he said', "x", "x", '6" nail'], ['"never shut', "x", "x", "x"]],
)
def test_stray_quotes_between_tabs_are_text(load, texts):
    lines = [f"{row['path']}\t{text}\t{row['label']}\n" for row, text in zip(ROWS, texts, strict=True)]
    assert load("path\tsentence\tlabel\n" + "".join(lines), "m.tsv").table.sentence.tolist() == texts


def test_real_quotes_still_count_and_rows_are_never_swallowed(load):
    table = pd.DataFrame(ROWS).assign(note=['say "hi"', "two\nlines", "a\tb", ""])
    assert load(table.to_csv(sep="\t", index=False), "m.tsv").table.note.tolist() == table["note"].tolist()
    with pytest.raises(SeqkernError, match=r"line 2: .*quotation marks"):
        load('path,note,label\nwav/0.wav,"open,a\nwav/1.wav,shut",b\n')


@pytest.mark.parametrize("speaker", ["Subject", "participant_id", "actor", "client_id"])
def test_other_words_for_speaker_and_file(load, speaker):
    table = load(pd.DataFrame(ROWS).set_axis(["clip", "label", speaker], axis=1).to_csv()).table
    assert table.speaker.tolist() == list("0011")


def test_the_class_column_is_not_the_speaker_too(load):
    assert set(load("wav,spk_id\nwav/0.wav,a\nwav/1.wav,b\n", label_column="spk_id").table.speaker) == {""}


def test_a_path_column_can_be_chosen_and_may_lack_suffixes(load):
    text = "clean,noisy,utt,label\nwav/0.wav,wav/1.wav,2,a\n"
    with pytest.raises(SeqkernError, match=r"clean and noisy name files.*path_column="):
        load(text)
    assert [load(text, path_column=name).table.name[0] for name in ("noisy", "utt")] == ["1.wav", "2.wav"]


@pytest.mark.parametrize(
    ("name", "start"), [("m.csv", ""), ("meta/m.csv", ""), ("m.csv", "C:\\Users\\ann\\wav\\")]
)
def test_files_in_a_folder_nearby_are_found(load, name, start):
    text = pd.DataFrame(ROWS).to_csv(index=False).replace("wav/", start)
    assert load(text, name).digest == plain(load).digest


def test_files_that_could_be_in_two_folders_are_not_guessed(load, sound):
    sound("noisy/0.wav")
    with pytest.raises(SeqkernError, match=r"noisy/0.wav or wav/0.wav.*audio_root="):
        load("path,label\n0.wav,a\n")


def test_errors_are_grouped_with_the_remedy_first(load):
    with pytest.raises(SeqkernError) as refusal:
        load("path,label\nwav/0.wav,\nwav/1.wav,a\n" + "".join(f"gone{i}.wav,a\n" for i in range(800)))
    lines = str(refusal.value).splitlines()
    assert len(lines) == 10
    assert "801 of 802" in lines[0]
    assert "audio_root=" in lines[3]
    assert lines[-1] == "  and 795 more"


def test_numbered_splits_and_look_alike_numbers_are_noted(load):
    text = "path,label,split\nwav/0.wav,3,0\nwav/1.wav,3.0,0\n"
    assert "so it is not used" in load(text).describe()
    assert "3 and 3.0" in load(text).describe()
    assert load(text.replace("3.0,0", "4,1")).table.fold.tolist() == ["0", "1"]


def test_classes_of_one_sequence_are_noted(load):
    text = "path,label\n" + "".join(f"{row['path']},w{i}\n" for i, row in enumerate(ROWS))
    assert "Every class has one sequence" in load(text).describe()


def test_facts_are_joined_by_speaker_and_by_file(load, tmp_path):
    (tmp_path / "people.csv").write_text("Participant;Group\n00;ill\n01;well\n07;well\n")
    (tmp_path / "files.csv").write_text("file,room\n0,hall\n1,hall\nwav/2.wav,den\n")
    text = pd.DataFrame(ROWS).to_csv(index=False)
    corpus = load(text, join=["people.csv", tmp_path / "files.csv"], label_column="group")
    assert corpus.labels.tolist() == ["ill", "ill", "well", "well"]
    assert corpus.table.room.tolist() == ["hall", "hall", "den", ""]
    assert "It has no row for" in corpus.describe()


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("speaker,age\n0,30\n0,31\n", "line 3 lists 0 again"),
        ("speaker,age\nann,30\n", "matches no row"),
        ("town,age\nOslo,30\n", "needs a column of files"),
        ("file,start,end\n0.wav,1,2\n", "has times"),
    ],
)
def test_a_table_that_cannot_be_joined_is_explained(load, tmp_path, facts, message):
    (tmp_path / "facts.csv").write_text(facts)
    with pytest.raises(SeqkernError, match=f'join="facts.csv": .*{message}'):
        load(pd.DataFrame(ROWS).to_csv(index=False), join="facts.csv")


def saved(table, path):
    writers = {".xlsx": table.to_excel, ".parquet": table.to_parquet}
    writers.get(path.suffix, partial(table.to_json, orient="records"))(path, index=False)
    return path


@pytest.mark.parametrize("suffix", TYPED)
def test_every_format_keeps_the_spaces_in_a_files_name(suffix, sound, tmp_path):
    names = ["two  spaces.wav", "10.00\u202fAM.wav", "語\u3000音.wav"]
    table = pd.DataFrame({"path": [sound(name).name for name in names], "label": list("aba")})
    assert seqkern.load_corpus(saved(table, tmp_path / f"m.{suffix}")).table["name"].tolist() == names


@pytest.mark.parametrize("suffix", TYPED)
@pytest.mark.parametrize(
    "note",
    ["a,b", "a,b,c,d,e.wav,f", "a;b;c;d;e.wav;f", "a\tb", "a\nb", '"a" b"', "a   b", "'a", "'=a", "'-a"],
)
def test_the_cells_of_a_typed_manifest_arrive_as_they_are(load, tmp_path, suffix, note):
    table = pd.DataFrame(ROWS).assign(note=note)
    corpus = seqkern.load_corpus(saved(table, tmp_path / f"m.{suffix}"))
    assert (corpus.table.note.tolist(), corpus.labels.tolist()) == ([note] * 4, list("abab"))


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_a_stated_header_is_never_guessed(load, tmp_path, suffix):
    table = pd.DataFrame({"clip": ["0", "1"], "mood": ["start", "end"], "who": ["user", "patient"]})
    table = table.assign(role=["actor", "speaker"], kind=["target", "class"])
    path = saved(table, tmp_path / f"m.{suffix}")
    assert seqkern.load_corpus(path, path_column="clip", label_column="mood").labels.tolist() == [
        "start",
        "end",
    ]
    frames = saved(pd.DataFrame({"100": [0.5, 0.1, 0.7], "200": [2.5, 1.5, 1.9]}), tmp_path / f"a.{suffix}")
    corpus = seqkern.load_corpus(frames, labelled=False)
    assert (corpus.columns, corpus.table.duration[0]) == (["100", "200"], 3)


@pytest.mark.parametrize(("index", "drop"), [("path", True), (["speaker", "label"], True), ("path", False)])
def test_a_parquet_files_named_index_is_a_column(load, index, drop):
    pd.DataFrame(ROWS).set_index(index, drop=drop).to_parquet("m.parquet")
    assert seqkern.load_corpus("m.parquet").digest == plain(load).digest


def test_a_joined_workbook_may_have_other_sheets_of_numbers(load):
    with pd.ExcelWriter("people.xlsx") as book:
        for name, ages in {"now": [30, 41, 52], "then": [20, 31, 42]}.items():
            pd.DataFrame({"speaker": range(3), "age": ages}).to_excel(book, sheet_name=name, index=False)
    corpus = load(pd.DataFrame(ROWS).to_csv(index=False), join="people.xlsx")
    assert corpus.table.age.tolist() == ["30", "30", "41", "41"]


def test_a_workbook_of_frames_loses_no_sheet(tmp_path):
    frames = pd.DataFrame({"x": [0.5, 0.1, 0.7, 0.2], "y": [2.5, 1.5, 1.9, 3.1]})
    for names in (["first"], ["first", "second"]):
        with pd.ExcelWriter(tmp_path / f"{len(names)}.xlsx") as book:
            for name in names:
                frames.to_excel(book, sheet_name=name, index=False)
            pd.DataFrame({"note": ["worn", "on", "the wrist"]}).to_excel(
                book, sheet_name="notes", index=False
            )
    assert seqkern.load_corpus(tmp_path / "1.xlsx", labelled=False).table["duration"].tolist() == [4]
    with pytest.raises(SeqkernError, match="several sheets hold numbers: first, second"):
        seqkern.load_corpus(tmp_path / "2.xlsx", labelled=False)
