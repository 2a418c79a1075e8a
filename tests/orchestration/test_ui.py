"""The Dagster UI in a real browser, started in both documented ways."""

import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fakes.browser import chromium, visit
from fakes.lab import COMMAND
from fakes.processes import free_port, serving

ROOT = Path(__file__).parents[2]
PATIENCE = 120_000
WAYS = {
    "ideatrace ui": [*COMMAND, "ui"],
    "dagster dev": [sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml"],
}


def until_shown(page, url, text):
    """The UI loads its definitions, and the sensor its studies, some time after the port opens."""
    deadline = time.monotonic() + PATIENCE / 1000
    while True:
        page.goto(url)
        try:
            return expect(page.get_by_text(text, exact=True).first).to_be_visible(timeout=8000)
        except AssertionError:
            if time.monotonic() > deadline:
                raise


@pytest.mark.parametrize("way", WAYS)
def test_materialize_builds_a_table_and_shows_its_rows_and_checks(lab, way):
    (lab.folder / "papers.csv").write_text(
        "arxiv_id,title,abstract\n1706.10000,<b>Bold</b> claims,A.\n0704.0001,B,B.\n"
    )
    lab.write({"name": "trial", "corpus": {"sources": [{"file": "papers.csv"}]}})
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copyfile(ROOT / name, lab.folder / name)
    port = free_port()
    with chromium() as browser, serving(lab, WAYS[way], port, "--port", port) as url:
        seen = visit(browser, "about:blank", width=1500)
        page = seen.page
        page.set_default_timeout(PATIENCE)
        until_shown(page, f"{url}/asset-groups", "attribution")
        until_shown(page, f"{url}/assets/papers?view=partitions&partition=trial", "trial")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("button", name=re.compile("Launch")).click()
        page.get_by_text(re.compile("Launched run")).wait_for()

        deadline = time.monotonic() + PATIENCE / 1000
        while not lab.home.report("trial").exists():
            assert time.monotonic() < deadline
            page.wait_for_timeout(200)
        assert lab.rows("select paper_id from papers order by all") == [("0704.0001",), ("1706.10000",)]

        until_shown(page, f"{url}/assets/papers?view=partitions&partition=trial", "<b>Bold</b> claims")
        expect(page.get_by_role("row", name="dagster/row_count 2", exact=True)).to_be_visible()
        until_shown(page, f"{url}/assets/papers?view=checks", "Passed")
        page.goto(f"{url}/assets/papers")
        page.get_by_text("One row per paper").first.wait_for()
    assert all(request.startswith((url, "data:", "blob:", "about:")) for request in seen.requests)
