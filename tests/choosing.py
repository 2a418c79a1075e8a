"""The pytest plugin that chooses tests, by `--subject` and `--quick`, and puts the slow ones first.

A test is slow if it is in a folder of `SLOW_FOLDERS`, reads the real data, or has the marker `slow`, which is for
those that take seconds. `--quick` leaves these out, and skips a test or a file as it imports one of `HEAVY_PACKAGES`.
So it loads no model, runs no study and starts no browser.
"""

import os
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest

from ideatrace.warehouse.subjects import SUBJECTS

SLOW_FOLDERS = {"orchestration", "formats", "benchmarks", "report"}
HEAVY_PACKAGES = {"torch", "transformers", "dagster", "playwright"}


class SkipHeavyPackages(MetaPathFinder, Loader):
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name in HEAVY_PACKAGES else None

    def exec_module(self, module):
        pytest.skip(f"--quick does not import {module.__name__}", allow_module_level=True)


def pytest_addoption(parser):
    parser.addoption("--subject", choices=list(SUBJECTS), help="only the tests in a folder or a file of this name")
    parser.addoption("--quick", action="store_true", help="no slow test, no model, no whole study and no browser")


def pytest_configure(config):
    if config.option.quick:
        os.environ["HF_HUB_OFFLINE"] = "1"
        sys.meta_path.insert(0, SkipHeavyPackages())


def folders_of(path, config):
    return set(Path(os.path.relpath(path, config.rootpath)).parent.parts)


def pytest_ignore_collect(collection_path, config):
    """By the path alone, which saves importing the file."""
    if not collection_path.match("test_*.py"):
        return None
    subject, folders = config.option.subject, folders_of(collection_path, config)
    of_another = subject and subject not in folders and f"_{subject}_" not in f"{collection_path.stem}_"
    return True if of_another or (config.option.quick and folders & SLOW_FOLDERS) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if folders_of(item.path, config) & SLOW_FOLDERS or "shared_data" in item.fixturenames:
            item.add_marker("slow")
    slow = {item for item in items if item.get_closest_marker("slow")}
    if config.option.quick:
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]
    else:
        # Workers take whole files in this order. With the longest first, they end together.
        slow_files = {item.path for item in slow}
        items.sort(key=lambda item: ("orchestration" not in folders_of(item.path, config), item.path not in slow_files))
