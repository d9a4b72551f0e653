"""Windows, Apple Silicon and a home that can't be written to, each imitated."""

import io
import ntpath
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits
from toy import write_strokes

from seqkern.core import process, threads
from seqkern.io import folders
from seqkern.io.store import Store
from seqkern.report.pages import library_versions

CACHE_VARIABLES = ["XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "SEQKERN_CACHE", "HF_HOME"]
posix = pytest.mark.skipif(os.name != "posix", reason="Windows always has a writable home")


def test_paths_on_two_drives(monkeypatch):
    monkeypatch.setattr(folders, "os", SimpleNamespace(path=ntpath))
    assert folders.relative_path(r"C:\data\a.wav", r"C:\work") == r"..\data\a.wav"
    assert folders.relative_path(r"D:\data\a.wav", r"C:\work") == r"D:\data\a.wav"
    assert folders.common_folder([r"C:\data\a", r"C:\data\ab"]) == r"C:\data"
    assert folders.common_folder([r"C:\data", r"D:\data"]) == ""


def test_a_manifest_may_lie_on_another_drive(command, tmp_path, monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    data = write_strokes(tmp_path)
    monkeypatch.setattr(os.path, "relpath", refuse)
    monkeypatch.setattr(os.path, "commonpath", refuse)
    command("inspect", data, "--out", "listed.csv")
    assert Path(Path("listed.csv").read_text().splitlines()[1].split(",")[0]).is_absolute()


def test_a_pipe_on_windows_gets_utf8(command, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n", write_through=True)
    monkeypatch.setattr("seqkern.core.process.sys", SimpleNamespace(platform="win32", stdout=pipe))
    command("--version")
    pipe.write("злость\n")
    assert pipe.buffer.getvalue() == "злость\n".encode()


def test_a_result_that_another_job_has_open_is_left_in_place(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    store = Store(tmp_path)
    store.save("shared", [1])
    monkeypatch.setattr(Path, "replace", refuse)
    store.save("shared", [1])
    assert store.load("shared") == [1]
    with pytest.raises(PermissionError):
        store.save("new", [2])


def test_threads_follow_the_limits_where_blas_is_unseen(monkeypatch):
    unseen = ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(threads, "_blas", lambda: unseen)
    assert threads.thread_count() == int(os.environ["OMP_NUM_THREADS"])
    with threadpool_limits(3):
        assert threads.thread_count() == 3


def test_a_report_lists_only_what_is_installed(monkeypatch):
    monkeypatch.setattr("seqkern.report.pages._LIBRARIES", ["numpy", "not-installed"])
    assert library_versions().keys() == {"Python", "numpy"}
    assert library_versions()["numpy"] == metadata.version("numpy")


def test_without_snakemake_the_extra_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    assert "[workflow]" in command("reproduce", fails=True).error


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    """Nothing can be made in this home, even by root. Gives the folder that stands in for it."""
    (tmp_path / "home").touch(0o444)
    kept = {name: value for name, value in os.environ.items() if name not in CACHE_VARIABLES}
    monkeypatch.setattr(os, "environ", kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return tmp_path / f"seqkern-{os.getuid()}"


@posix
def test_commands_run_without_a_home(homeless, tmp_path):
    def run(*arguments):
        subprocess.run([sys.executable, "-c", *arguments], cwd=tmp_path, env=os.environ, check=True)

    run("from seqkern.cli.app import main; main()", "reproduce", "--list-rules", "--config", "corpora=demo")
    run("import seqkern.mixtures.posteriors")
    assert {"snakemake", "numba"} <= {folder.name for folder in homeless.iterdir()}


@posix
def test_the_users_own_places_are_kept(homeless, tmp_path):
    os.environ["SEQKERN_CACHE"] = "mine"
    process.replace_unwritable_home()
    assert (os.environ["SEQKERN_CACHE"], os.environ["NUMBA_CACHE_DIR"]) == ("mine", str(homeless / "numba"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path / "not/yet/made")
    assert process.snakemake_variables() == {}


@posix
def test_a_user_whom_the_system_does_not_know_gets_a_name_and_a_home(homeless, monkeypatch):
    for name in ["HOME", "LOGNAME", "USER", "LNAME", "USERNAME"]:
        os.environ.pop(name, None)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    process.replace_unwritable_home()
    assert Path.home() == homeless
    assert process.snakemake_variables() == {"USER": "unnamed"}


@posix
def test_a_folder_that_others_can_fill_is_not_used(homeless):
    homeless.mkdir()
    homeless.chmod(0o777)
    process.replace_unwritable_home()
    used = Path(os.environ["NUMBA_CACHE_DIR"]).parent
    assert (used != homeless, used.stat().st_mode & 0o777) == (True, 0o700)
