"""`--subject` and `--quick`, on a small tree of tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PASSES = "def test_it(): pass"
TREE = {
    "stages/audit/test_graphs.py": PASSES,
    "stages/ideas/test_cells.py": PASSES,
    "models/test_citation_audit.py": PASSES,
    "models/test_auditor.py": PASSES,
    "orchestration/audit/test_run.py": PASSES,
    "models/test_marked.py": f"import pytest\n@pytest.mark.slow\n{PASSES}",
    "models/test_loading.py": f"import torch\n{PASSES}",
    "models/test_browsing.py": "def test_it(): import playwright.sync_api",
}


@pytest.fixture
def chosen(tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*options):
        command = [sys.executable, "-m", "pytest", "-p", "choosing", "-v", *options]
        ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return ended.returncode, re.findall(r"test_(\w+)\.py::test_it PASSED", ended.stdout), ended.stderr

    return run


def test_a_subject_takes_its_folders_and_files_with_the_slow_ones_first(chosen):
    assert chosen("--subject=audit")[:2] == (0, ["run", "citation_audit", "graphs"])


def test_quick_takes_nothing_slow_and_no_model_or_browser(chosen):
    assert chosen("--quick")[:2] == (0, ["auditor", "citation_audit", "graphs", "cells"])


def test_an_unknown_subject_is_refused_with_the_known_ones(chosen):
    code, passed, said = chosen("--subject=audits")
    assert (code, passed) == (pytest.ExitCode.USAGE_ERROR, []) and "'audits'" in said and "idea_sets" in said
