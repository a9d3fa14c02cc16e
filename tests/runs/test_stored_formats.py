"""A run folder of each released format opens, whole. These folders are never made again."""

import json
from pathlib import Path

import pytest
from support import DATA

FOLDERS = sorted(DATA.glob("runs/format-*"))


@pytest.fixture(params=FOLDERS, ids=lambda path: path.name)
def folder(request):
    return request.param


def test_log_gives_every_stored_event(cli, folder):
    stored = (folder / "events.jsonl").read_text().splitlines()
    shown = cli("log", folder, "--json").stdout.splitlines()
    assert [json.loads(line) for line in shown] == [json.loads(line) for line in stored]


def test_compare_gives_every_stored_metric(cli, folder):
    stored = json.loads((folder / "summary.json").read_text())["metrics"]
    shown = json.loads(cli("compare", folder, folder, "--json").stdout)["metrics"]
    assert {name: shown[name][0] for name in stored} == stored


def test_explain_report_and_export(cli, folder):
    assert "never freed" in cli("explain", folder, "--findings").stdout
    (access,) = json.loads(cli("explain", folder, "--slowest", 1, "--json").stdout)["accesses"]
    assert access["parts"]["io_wait"] > 0
    assert cli("report", folder, "-o", "page.html").returncode == 0
    assert "never freed" in Path("page.html").read_text("utf-8")
    assert cli("export", folder, "--to", "perfetto", "-o", "trace.json").returncode == 0
    assert json.loads(Path("trace.json").read_text())["traceEvents"]
