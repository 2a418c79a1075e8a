"""What we say that we run on, against what our dependencies say."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import metadata, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(("minor", "fits"), [(10, False), (11, True), (14, True), (15, False)])
def test_pip_and_make_take_only_a_python_that_dagster_takes(minor, fits):
    assert (f"3.{minor}.0" in SpecifierSet(PROJECT["requires-python"])) == fits
    assert not fits or f"3.{minor}.0" in SpecifierSet(metadata("dagster")["Requires-Python"])
    [check] = re.findall(r"\$\(PYTHON\) -c '(.*)'", (ROOT / "Makefile").read_text())
    ended = subprocess.run([sys.executable, "-Sc", f"import sys; sys.version_info = (3, {minor}, 0); {check}"])
    assert (ended.returncode == 0) == fits


def test_our_vllm_is_one_that_trl_supports():
    [ours] = map(Requirement, PROJECT["optional-dependencies"]["vllm"])
    theirs = next(one for one in map(Requirement, requires("trl")) if one.name == "vllm")
    taken = list(ours.specifier.filter(f"0.{minor}.0" for minor in range(100)))
    assert taken and taken == list(theirs.specifier.filter(taken))
