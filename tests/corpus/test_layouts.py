"""Well-known layouts, as their publishers give them."""

import json
import re

import pytest

import seqkern
from seqkern import SeqkernError


@pytest.fixture
def load(sound, tmp_path):
    def write_and_load(recordings, texts=None, **options):
        for name in recordings:
            sound(f"data/{name}")
        for name, text in (texts or {}).items():
            (tmp_path / "data" / name).parent.mkdir(exist_ok=True)
            (tmp_path / "data" / name).write_text(text)
        return seqkern.load_corpus(tmp_path / "data", **options)

    return write_and_load


def rows(corpus, *columns):
    return sorted(" ".join(row) for row in corpus.table[list(columns)].to_numpy())


def test_a_hugging_face_audiofolder(load):
    sheets = {
        "train/metadata.csv": "file_name,label\n1.wav,cat\n2.wav,dog\n",
        "test/metadata.jsonl": json.dumps({"file_name": "1.wav", "label": "dog"}),
    }
    corpus = load(["train/1.wav", "train/2.wav", "train/3.wav", "test/1.wav"], sheets)
    assert rows(corpus, "name", "label", "split") == [
        "test/1.wav dog test",
        "train/1.wav cat train",
        "train/2.wav dog train",
    ]
    assert "left out: train/3.wav" in corpus.describe()


def test_speech_commands(load):
    names = ["go/0a_nohash_0.wav", "no/0a_nohash_1.wav", "go/1b_nohash_0.wav", "no/2c_nohash_0.wav"]
    corpus = load(
        [*names, "_background_noise_/tap.wav"],
        {"validation_list.txt": names[2], "testing_list.txt": names[3]},
    )
    assert rows(corpus, "label", "speaker", "split") == [
        "go 0a train",
        "go 1b dev",
        "no 0a train",
        "no 2c test",
    ]
    assert "_background_noise_" in corpus.describe()


def test_esc_50(load):
    sheet = "filename,fold,target,category,esc10,src_file,take\n"
    sheet += "1-7-A-0.wav,1,0,dog,True,7,A\n2-9-A-10.wav,2,10,rain,True,9,A\n"
    corpus = load(
        ["audio/1-7-A-0.wav", "audio/2-9-A-10.wav"], {"meta/esc50.csv": sheet, "requirements.txt": "numpy"}
    )
    assert rows(corpus, "label", "fold") == ["dog 1", "rain 2"]


def test_urbansound8k(load):
    names = ["audio/fold1/7-3-0-0.wav", "audio/fold2/9-8-0-1.wav"]
    assert rows(load(names, labelled=False), "label", "fold") == [" fold1", " fold2"]
    header = "slice_file_name,fsID,start,end,salience,fold,classID,class\n"
    sheet = header + "7-3-0-0.wav,7,50,54,1,1,3,dog_bark\n9-8-0-1.wav,9,0.05,0.1,1,2,8,siren\n"
    corpus = load(names, {"metadata/UrbanSound8K.csv": sheet})
    assert rows(corpus, "label", "fold") == ["dog_bark 1", "siren 2"]
    assert corpus.table.duration.tolist() == [0.2, 0.2]


def test_common_voice(load):
    header, lines = (
        "client_id\tpath\tsentence\tgender\n",
        [f'c{i}\t{i}.mp3\t"Well\t{"fm"[i % 2]}\n' for i in range(3)],
    )
    sheets = {
        "train.tsv": header + lines[0] + lines[1],
        "test.tsv": header + lines[2],
        "validated.tsv": header + "".join(lines),
    }
    with pytest.raises(SeqkernError, match=r"Its columns: .*gender.*label_column="):
        load([f"clips/{i}.mp3" for i in range(3)], sheets)
    assert rows(load([], label_column="gender"), "speaker", "label", "split") == [
        "c0 f train",
        "c1 m train",
        "c2 f test",
    ]


def test_a_sheet_that_lists_only_some_files_is_offered_and_not_assumed(load):
    with pytest.raises(SeqkernError, match=r"some\.csv, give that in place of the folder"):
        load(["1.wav", "2.wav", "3.wav"], {"some.csv": "path,label\n1.wav,a\n2.wav,b\n"})


@pytest.mark.parametrize("form", ["{person}/{mood}/1.wav", "{mood}/{person}/1.wav"])
def test_emotions_are_told_from_people(load, form):
    corpus = load(
        [form.format(person=person, mood=mood) for person in ("ann", "bob") for mood in ("anger", "sad")]
    )
    assert rows(corpus, "speaker", "label") == ["ann anger", "ann sad", "bob anger", "bob sad"]


def test_two_levels_that_could_be_classes_get_a_command_each(load):
    with pytest.raises(SeqkernError, match="Two levels") as refusal:
        load([f"{person}/{word}/1.wav" for person in ("ann", "bob") for word in ("up", "down")])
    patterns = re.findall('pattern="(.*?)"', str(refusal.value))
    assert [set(load([], pattern=pattern).labels) for pattern in patterns] == [{"up", "down"}, {"ann", "bob"}]
    assert set(load([], folders_are_classes=True).labels) == {"ann", "bob"}


def test_long_tables_named_for_splits(load):
    text = "id,x,label\n1,0.5,a\n1,0.1,a\n2,0.7,b\n2,0.2,b\n"
    corpus = load([], {"train.csv": text, "test.csv": text.replace("0.", "1.")})
    assert rows(corpus, "label", "split") == ["a test", "a train", "b test", "b train"]
