"""A run folder of each released format opens, whole. These folders are never made again.

`format-1-fork` is from release 0.2, and the others are from 0.1.
"""

import json
import shutil
from pathlib import Path

import pytest
from support import DATA

RUNS = DATA / "runs"
# By folder: what its findings say.
FINDINGS = {
    "format-1": "never freed",
    "format-1-collector": "freed while still reachable",
}


@pytest.fixture(params=sorted(RUNS.glob("format-*")), ids=lambda path: path.name)
def folder(request):
    return copy_of(request.param.name)


def copy_of(name):
    """A report leaves its profile in the folder."""
    return Path(shutil.copytree(RUNS / name, name))


def read(folder, name):
    return json.loads((folder / name).read_text("utf-8"))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_log_gives_every_stored_event(cli, folder):
    stored = records((folder / "events.jsonl").read_text("utf-8"))
    assert records(cli("log", folder, "--stored", "--json").stdout) == stored


def test_log_gives_the_events_that_were_not_stored_too(cli, folder):
    stored = records((folder / "events.jsonl").read_text("utf-8"))
    shown = records(cli("log", folder, "--json").stdout)
    n_events = read(folder, "summary.json")["log"]["events"]
    assert [event["seq"] for event in shown] == list(range(1, n_events + 1))
    if len(stored) == n_events:
        assert shown == stored
    for event in stored:  # made again, it has its old place, and may say more
        again = shown[event["seq"] - 1]
        assert again | {"message": ""} == again | event | {"message": ""}
        assert again.get("message", "").startswith(event.get("message", ""))


def test_compare_gives_every_stored_metric(cli, folder):
    stored = read(folder, "summary.json")["metrics"]
    shown = json.loads(cli("compare", folder, folder, "--json").stdout)["metrics"]
    assert {name: shown[name][0] for name in stored} == stored


def test_explain_report_and_export(cli, folder):
    finding = FINDINGS.get(folder.name)
    assert (finding or "no findings") in cli("explain", folder, "--findings").stdout
    accesses = records(cli("log", folder, "--event", "access", "--json").stdout)
    (slowest,) = json.loads(cli("explain", folder, "--slowest", 1, "--json").stdout)["accesses"]
    assert slowest["parts"] == max(accesses, key=lambda access: access["cycles"])["parts"]
    assert cli("report", folder, "-o", "page.html").returncode == 0
    name = read(folder, "run.json")["scenario"]["name"]
    assert (finding or f"<title>{name}") in Path("page.html").read_text("utf-8")
    assert cli("export", folder, "--to", "perfetto", "-o", "trace.json").returncode == 0
    assert json.loads(Path("trace.json").read_text())["traceEvents"]


def test_a_wait_for_the_disk_is_explained(cli):
    shown = json.loads(cli("explain", copy_of("format-1"), "--slowest", 1, "--json").stdout)
    assert shown["accesses"][0]["parts"]["io_wait"] > 0


def test_a_copy_on_write_and_a_miss_in_the_caches_are_explained(cli):
    shown = cli("explain", copy_of("format-1-fork"), "--slowest", 9).stdout
    assert "because app forks app.1" in shown
    assert "miss in l1d: 0x5c000, set 0, tag 0x5c" in shown
