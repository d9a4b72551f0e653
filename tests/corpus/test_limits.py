import io
import os
import struct
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
from seqkern.io import limits

# Prints each argument's refusal, with 300 MB to spare once the imports are done.
CAPPED = """
import resource, sys
from pathlib import Path
from seqkern.corpus.options import DataOptions
from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for data in sys.argv[1:]:
    try:
        print("read", len(load_corpus(data, DataOptions(labelled=False))))
    except SeqkernError as error:
        print(repr(str(error)))
"""


def sparse(path, head, size):
    path.write_bytes(head)
    os.truncate(path, size)


def long_wav(path, seconds, rate=8000):
    size = 2 * rate * seconds
    head = struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", size
    )
    sparse(path, head + bytes(range(200)), 44 + size)


def tar_header(size, kind):
    entry = tarfile.TarInfo("a.wav")
    entry.size, entry.type = size, kind
    return entry.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and an address-space limit")
def test_input_past_the_limits_is_refused_in_little_memory(tmp_path, isolated):
    long_wav(tmp_path / "day.wav", 25 * 3600)
    long_wav(tmp_path / "hours.wav", 3 * 3600)
    (tmp_path / "segment.csv").write_text("path,start,end\nhours.wav,0,1\n")
    (tmp_path / "rows.csv").write_text("path\n" + "a.wav\n" * (limits.MAX_ROWS + 1))
    (tmp_path / "columns.csv").write_text("path" + ",c" * 500)
    (tmp_path / "cells.csv").write_text("path\n" + "," * 60_000_000)
    sparse(tmp_path / "big.ts", b"@data\n", 10**9)
    (tmp_path / "claims.htk").write_bytes(struct.pack(">iihh", 2**31 - 1, 1, 32_000, 6))
    with (tmp_path / "claims.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 39)}
        )
    (tmp_path / "claims.tar").write_bytes(tar_header(10**12, tarfile.REGTYPE) + bytes(1024))
    (tmp_path / "name.tar").write_bytes(tar_header(10**10, tarfile.GNUTYPE_LONGNAME) + bytes(1024))
    for name in ("big.parquet", "big.jsonl", "big.arff", "big_TRAIN.tsv"):
        sparse(tmp_path / name, b"1\t2", 10**9)
    with (
        zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(26):
            sheet.write(bytes(10**7))
    expected = {
        **dict.fromkeys(
            ["big.jsonl", "big.arff", "big_TRAIN.tsv", "packed.xlsx", "big.parquet"], "limit of 256 MB"
        ),
        "day.wav": "limit of 24 hours",
        "hours.wav": "limit of 60 minutes",
        "segment.csv": "read 1",
        "rows.csv": "limit of 1,000,000 rows",
        "columns.csv": "limit of 200 columns",
        "cells.csv": "line 2: longer than the limit",
        "big.ts": "limit of 256 MB",
        "claims.htk": "its size is not what its header says",
        "claims.npy": "cut short",
        "claims.tar": "limit of 50 GB",
        "name.tar": "damaged",
    }
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *expected], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for message, line in zip(expected.values(), run.stdout.splitlines(), strict=True):
        assert message in line


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".jsonl"])
def test_a_table_with_too_many_cells_is_refused(tmp_path, monkeypatch, suffix):
    table, path = pd.DataFrame({"path": ["a.wav"] * 20, "label": "x"}), tmp_path / f"m{suffix}"
    writers = {".parquet": table.to_parquet, ".xlsx": table.to_excel}
    writers.get(suffix, lambda path: table.to_json(path, orient="records", lines=True))(path)
    monkeypatch.setattr(limits, "MAX_CELLS", 30)
    with pytest.raises(SeqkernError, match="limit of 30 cells"):
        load_corpus(path)


def test_too_many_files_or_bytes_are_refused(tmp_path, isolated, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**5)
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.wav", bytes(10**6))
    with pytest.raises(SeqkernError, match="unpacks to more than the limit"):
        load_corpus(tmp_path / "a.zip")
    for name in "abcd":
        (tmp_path / f"{name}.wav").touch()
    with pytest.raises(SeqkernError, match="limit of 3 files"):
        load_corpus(tmp_path)


@pytest.mark.parametrize("name", ["../../../escaped.wav", "{tmp}/escaped.wav", "..\\..\\..\\escaped.wav"])
def test_an_archive_writes_nothing_outside_its_folder(tmp_path, isolated, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(name.format(tmp=tmp_path), "x")
    with pytest.raises(SeqkernError, match="outside"):
        load_corpus(tmp_path / "a.zip")
    assert list(tmp_path.rglob("*.wav")) == []


def test_links_in_an_archive_are_not_made(tmp_path, isolated, sound):
    content = sound("a.wav").read_bytes()
    (tmp_path / "outside").mkdir()
    link, file = tarfile.TarInfo("top/yes"), tarfile.TarInfo("top/yes/a.wav")
    link.type, link.linkname, file.size = tarfile.SYMTYPE, str(tmp_path / "outside"), len(content)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
        archive.addfile(file, io.BytesIO(content))
    assert load_corpus(tmp_path / "a.tar").table.label.tolist() == ["yes"]
    assert list((tmp_path / "outside").iterdir()) == []
