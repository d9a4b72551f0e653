"""A user's Snakemake profile is found by its name, and outranks the bundled ones."""

import subprocess
import sys
from pathlib import Path

import pytest
from toy import write_strokes


@pytest.fixture
def own_profile(tmp_path, monkeypatch):
    """One that shares its name with the bundled `slurm`, but runs on this machine."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "config/snakemake/slurm").mkdir(parents=True)
    (tmp_path / "config/snakemake/slurm/config.yaml").write_text("cores: 7\n")


@pytest.mark.skipif(sys.platform != "linux", reason="Snakemake keeps profiles elsewhere")
def test_evaluate(command, own_profile, tmp_path):
    command("evaluate", write_strokes(tmp_path), "-m", "chance", "--profile", "slurm", "--out", "out")
    [log] = Path("out/.seqkern/.snakemake/log").iterdir()
    assert "Provided cores: 7" in log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="Snakemake keeps profiles elsewhere")
def test_reproduce(own_profile, tmp_path):
    arguments = ["reproduce", "corpora", "--profile", "slurm", "--config", "corpora=demo"]
    ran = subprocess.run(
        [Path(sys.executable).with_name("seqkern"), *arguments], cwd=tmp_path, capture_output=True
    )
    assert ran.returncode == 0
    [log] = (tmp_path / ".snakemake/log").iterdir()
    assert "Provided cores: 7" in log.read_text()


def test_an_unknown_profile_is_named(command, tmp_path):
    arguments = ["evaluate", write_strokes(tmp_path), "--profile", "nowhere", "--out", "out"]
    assert "no Snakemake profile 'nowhere'" in command(*arguments, fails=True).error
