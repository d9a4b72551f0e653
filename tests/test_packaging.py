"""The files that repeat what pyproject.toml says."""

import tomllib

import yaml
from toy import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_conda_environment_has_the_same_bounds():
    *conda, pip = yaml.safe_load((ROOT / "envs/seqkern.yaml").read_bytes())["dependencies"]
    listed = {name.replace("-base", "") for name in [*conda, *pip["pip"]]}
    assert {name for name in PROJECT["dependencies"] if ";" not in name} <= listed


def test_the_citation_has_the_same_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == PROJECT["version"]
