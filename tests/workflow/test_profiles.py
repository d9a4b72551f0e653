"""A user's Snakemake profile is found by its name, and outranks the bundled ones."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from toy import write_strokes

from seqkern.core.protocols import Protocol
from seqkern.engine.nodes import last_node
from seqkern.methods.catalogue import find_method
from seqkern.methods.steps import declared_chain
from seqkern.workflow.jobs import Target
from seqkern.workflow.launcher import snakemake_command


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


@pytest.mark.parametrize("offered", [True, False])
def test_only_the_encoder_asks_for_a_gpu_and_only_where_the_profile_has_one(offered, tmp_path):
    (tmp_path / "weights").mkdir()
    for name in ("config.json", "model.safetensors"):
        (tmp_path / "weights" / name).touch()
    methods = [
        find_method("encoder").changed({"features": {"encoder": str(tmp_path / "weights")}}),
        find_method("gmm"),
    ]
    protocol = Protocol(kind="random")
    targets = [Target(node=last_node(declared_chain(each), protocol), protocol=protocol) for each in methods]
    asked = {
        "corpus_file": "corpus.json",
        "targets": [target.model_dump() for target in targets],
        "n_jobs": 1,
    }
    asked |= {"working_folder": ".", "resources": {"threads": 1, "memory_mb": 100, "minutes": 1}}
    (tmp_path / "comparison.json").write_text(json.dumps(asked))
    (tmp_path / "corpus.json").touch()
    arguments = ["--dry-run", "--cores=1", *["--resources=gpu=2"] * offered]
    ran = subprocess.run(
        [*snakemake_command("workflow/comparison.smk"), *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    asking = [job for job in (ran.stdout + ran.stderr).split("\nrule ") if "gpu=1" in job]
    assert [job.startswith("extract_features") and "features-encoder" in job for job in asking] == [
        True
    ] * offered


def test_an_unknown_profile_is_named(command, tmp_path):
    arguments = ["evaluate", write_strokes(tmp_path), "--profile", "nowhere", "--out", "out"]
    assert "no Snakemake profile 'nowhere'" in command(*arguments, fails=True).error
