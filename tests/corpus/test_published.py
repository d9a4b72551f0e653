"""Finding, downloading and verifying, with a corpus of four files that is served on loopback."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import soundfile

from seqkern.core.errors import SeqkernError
from seqkern.corpus import loader
from seqkern.corpus.listing import walk
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.corpus.validation import scan
from seqkern.datasets import emodb, published
from seqkern.io.archives import unpacked
from seqkern.io.folders import cache_folder, data_folder

STEMS = ["03a01Fa", "03b02Wb", "08a01Aa", "08b10Tc"]


@pytest.fixture
def original(sound, tmp_path, isolated, monkeypatch):
    """Stands in for EmoDB, with no address to download from."""
    for stem in STEMS:
        sound(f"original/wav/{stem}.wav")
    monkeypatch.setattr(emodb, "_original_stems", lambda: STEMS)
    listing = emodb.EMODB.read(walk(tmp_path / "original"))
    scan(listing)
    (tmp_path / "fingerprints.json").write_text(json.dumps({"emodb": published.fingerprint(listing)}))
    monkeypatch.setattr(published, "FINGERPRINTS", tmp_path / "fingerprints.json")
    monkeypatch.setitem(loader.PUBLISHED, "emodb", replace(emodb.EMODB, addresses=()))
    return tmp_path / "original"


@pytest.fixture
def serve(original, monkeypatch):
    """Gives EmoDB one address for each reply: bytes, bytes with a length to claim, a status, or a list in turn."""
    replies, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            reply = replies[int(self.path[1:])]
            reply = reply.pop(0) if isinstance(reply, list) else reply
            if not self.headers["User-Agent"].startswith("seqkern/"):
                return self.send_error(403)
            if isinstance(reply, int):
                return self.send_error(reply)
            body, length = reply if isinstance(reply, tuple) else (reply, len(reply))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    def publish(*given):
        replies[:] = given
        addresses = tuple(f"http://127.0.0.1:{server.server_port}/{index}" for index in range(len(given)))
        monkeypatch.setitem(loader.PUBLISHED, "emodb", replace(emodb.EMODB, addresses=addresses))
        return requests

    monkeypatch.setattr(published, "PAUSES_IN_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield publish
        server.shutdown()


def pack(folder, kind="zip"):
    return Path(shutil.make_archive(folder.parent / "packed/emodb", kind, folder.parent, folder.name))


def test_file_names_give_the_columns(original):
    corpus = load_corpus(original, DataOptions(where=["speaker=08"]))
    assert (corpus.name, corpus.title) == ("emodb", "EmoDB")
    assert corpus.table[["name", "label", "speaker", "sentence"]].to_numpy().tolist() == [
        ["08a01Aa.wav", "fear", "08", "a01"],
        ["08b10Tc.wav", "sadness", "08", "b10"],
    ]


@pytest.mark.parametrize("kind", ["zip", "bztar", "tar"])
def test_an_archive_in_the_data_folder_is_unpacked_elsewhere(original, monkeypatch, kind):
    archive = pack(original, kind)
    monkeypatch.setenv("SEQKERN_DATA", str(archive.parent))
    corpus = load_corpus("emodb")
    assert corpus.digest == load_corpus(original).digest
    assert str(archive) in corpus.sources
    assert list(archive.parent.iterdir()) == [archive]


def test_recordings_are_verified_by_content(original, sound, monkeypatch, tmp_path):
    folder = original.rename(tmp_path / "emodb")
    monkeypatch.setenv("SEQKERN_DATA", str(tmp_path))
    digest = load_corpus("emodb").digest
    sound("emodb/wav/03a01Fb.wav")
    sound("emodb/wav/03a01Fa.wav", samples=soundfile.read(folder / "wav/03a01Fa.wav")[0], subtype="PCM_24")
    corpus = load_corpus("emodb")
    assert corpus.digest == digest
    assert "Left out 1 " in corpus.describe()

    sound("emodb/wav/03b02Wb.wav", 0.1)
    with pytest.raises(
        SeqkernError, match="not the published EmoDB: the content of 03b02Wb has been altered"
    ):
        load_corpus("emodb")
    by_path = load_corpus(folder)
    assert (by_path.title, "03b02Wb has been altered" in by_path.describe()) == ("emodb", True)

    (folder / "wav/08a01Aa.wav").unlink()
    with pytest.raises(SeqkernError, match="lacks 1 of the recordings: 08a01Aa"):
        load_corpus("emodb", DataOptions(skip_unusable=True))


def test_a_download_tries_each_address_and_happens_once(original, serve):
    requests = serve(404, pack(original).read_bytes())
    assert load_corpus("emodb").digest == load_corpus("emodb").digest == load_corpus(original).digest
    assert requests == ["/0", "/1"]


def test_a_passing_fault_is_tried_three_times_in_all(original, serve):
    good = pack(original).read_bytes()
    requests = serve(503, [429, (good[:2000], len(good)), good])
    assert load_corpus("emodb").digest == load_corpus(original).digest
    assert requests == ["/0"] * 3 + ["/1"] * 3


@pytest.mark.parametrize("fault", ["404", "dropped", "short", "page", "altered"])
def test_a_bad_download_leaves_nothing_and_the_next_succeeds(original, serve, sound, isolated, fault):
    good = pack(original).read_bytes()
    sound("original/wav/03b02Wb.wav", 0.1)
    replies = {"404": 404, "dropped": (good[:2000], len(good)), "short": good[:2000], "page": b"<html>"}
    serve((replies | {"altered": pack(original).read_bytes()})[fault])
    with pytest.raises(SeqkernError, match=r"(?s)no copy of EmoDB.*/0 failed.*SEQKERN_DATA.*make demo"):
        load_corpus("emodb")
    assert [path for path in isolated.rglob("*") if path.suffix != ".lock"] == []
    serve(good)
    assert load_corpus("emodb").table.duration.tolist() == [0.2] * 4


def test_a_full_disk_leaves_nothing(original, serve, isolated, monkeypatch):
    def fill_the_disk(source, target):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    serve(pack(original).read_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", fill_the_disk)
        with pytest.raises(SeqkernError, match=r"No space left.*SEQKERN_CACHE"):
            load_corpus("emodb")
    assert list(isolated.rglob("*.wav")) == []
    assert len(load_corpus("emodb")) == 4


def test_a_kill_while_unpacking_is_recovered_from(original, isolated):
    killed = (
        "import os, shutil, sys, pathlib; from seqkern.io.archives import unpacked;"
        "shutil.copyfileobj = lambda *_: os.kill(os.getpid(), 9); unpacked(pathlib.Path(sys.argv[1]))"
    )
    archive = pack(original)
    assert subprocess.run([sys.executable, "-c", killed, archive]).returncode == -signal.SIGKILL
    assert len(list(isolated.rglob("*.wav"))) == 1
    assert load_corpus(archive).digest == load_corpus(original).digest
    assert len(list(isolated.rglob("*.wav"))) == 4


def test_those_who_unpack_at_once_all_see_the_whole(original):
    archive = pack(original)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: len(walk(unpacked(archive)).audio), range(6))) == [4] * 6


@pytest.mark.parametrize("kind", ["zip", "gztar", "bztar", "xztar", "tar"])
def test_an_archive_cut_anywhere_is_refused(original, kind):
    archive = pack(original, kind)
    whole = archive.read_bytes()
    for length in range(0, len(whole.rstrip(b"\0")), 512):
        archive.write_bytes(whole[:length])
        with pytest.raises(SeqkernError, match="cut short"):
            load_corpus(archive)


def test_fsdds_names_give_its_official_split(sound, tmp_path):
    sound("digits/7_theo_4.wav")
    sound("digits/0_lucas_5.wav")
    corpus = load_corpus(tmp_path / "digits")
    assert corpus.table[["label", "speaker", "split"]].to_numpy().tolist() == [
        ["0", "lucas", "train"],
        ["7", "theo", "test"],
    ]
    assert corpus.title == "digits"
    assert "lacks 2,998 of the recordings" in corpus.describe()


def test_folders_that_a_user_sorted_outrank_known_names(sound, tmp_path):
    sound("mine/calm/03a01Na.wav")
    sound("mine/roused/03a01Wa.wav")
    assert load_corpus(tmp_path / "mine").table.label.tolist() == ["calm", "roused"]


@pytest.mark.parametrize(
    ("variable", "folder"), [("SEQKERN_CACHE", cache_folder), ("SEQKERN_DATA", data_folder)]
)
def test_a_tilde_in_a_folders_variable_is_the_home(variable, folder, monkeypatch, tmp_path):
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    monkeypatch.setenv(variable, "~/sounds")
    assert folder() == tmp_path / "sounds"
