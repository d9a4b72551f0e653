"""What `seqkern reproduce` prints, how it ends, and that its jobs end with it."""

import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from logging import makeLogRecord
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from toy import ROOT

from seqkern.datasets import demo, synthesiser
from seqkern.io.folders import content_key
from seqkern.papers.snakefile import print_headline
from seqkern.workflow.launcher import Display

REPRODUCE = [Path(sys.executable).with_name("seqkern"), "reproduce"]


def reproduce(folder, *arguments):
    return subprocess.run([*REPRODUCE, *arguments], cwd=folder, capture_output=True, text=True)


def test_a_failure_gives_its_cause_once_and_the_logs(tmp_path):
    (tmp_path / "empty").mkdir()
    ran = reproduce(tmp_path, "table7", "--config", "emotions=empty")
    lines = ran.stderr.splitlines()
    assert (ran.returncode, len(lines) < 12) == (1, True), ran.stderr
    [error] = [line for line in lines if line.startswith("error: prepare_corpus failed.")]
    assert "empty" in error
    logs = [tmp_path / line.partition(" log is ")[2] for line in lines if " log is " in line]
    assert [log.is_file() for log in logs] == [True, True]
    assert "wildcards: " in logs[1].read_text()


def test_an_unknown_target_is_named(tmp_path):
    ran = reproduce(tmp_path, "table9", "--config", "corpora=demo")
    assert (ran.returncode, "No rule to produce table9" in ran.stderr) == (1, True)


def test_a_dry_run_prints_snakemakes_own_output(tmp_path):
    ran = reproduce(tmp_path, "corpora", "-n", "--config", "corpora=demo")
    assert "rule prepare_corpus:" in ran.stdout


def test_a_terminal_gets_one_bar_that_names_the_stage(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    display = Display(lambda: None)
    for fields in [
        {"event": "workflow_started"},
        {"event": "job_info", "jobid": 1, "rule_name": "learn_codebooks", "output": ["codebooks"]},
        {"event": "progress", "done": 3, "total": 60},
    ]:
        assert not display.filter(makeLogRecord(fields))
    display.close()
    assert "3/60" in terminal.getvalue()
    assert "learn codebooks" in terminal.getvalue()
    assert terminal.getvalue().count("\n") <= 1


def test_the_papers_figures_stand_beside_ours_in_80_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_headline(ROOT / "results/reference/tables/headline.csv", on_the_papers_corpus=True)
    shown = capsys.readouterr().out
    assert "89.49" in shown
    assert "…" not in shown
    assert "synthetic" not in shown


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("send", "how"), [("killpg", "SIGINT"), ("kill", "SIGKILL")])
def test_no_job_outlives_the_run(tmp_path, monkeypatch, send, how):
    """The job waits for ever, since the corpus that it is to make is locked."""
    monkeypatch.setenv("SEQKERN_CACHE", str(tmp_path))
    (tmp_path / "demo").mkdir()
    lock = tmp_path / f"demo/.demo-emotions-{content_key(demo.__file__, synthesiser.__file__)}.lock"
    arguments = [*REPRODUCE, "table7", "--config", "corpora=demo"]
    with FileLock(lock):
        run = subprocess.Popen(
            arguments,
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            start_new_session=True,
            # Tests that were started in the background would pass on their deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            while not list(tmp_path.glob("results/cache/logs/*/*.log")):
                assert run.poll() is None
                time.sleep(0.05)
            jobs = psutil.Process(run.pid).children(recursive=True)
            assert jobs
            getattr(os, send)(run.pid, getattr(signal, how))
            assert run.wait(30)
            deadline = time.monotonic() + 30
            while any(map(is_alive, jobs)):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert b"Traceback" not in run.communicate()[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
