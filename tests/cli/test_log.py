import json
import re
from pathlib import Path

import pytest


def stored(folder):
    return [json.loads(line) for line in Path(folder, "events.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("options", "keep"),
    [
        ([], lambda e: True),
        (["--event", "page.*"], lambda e: e["event"].startswith("page.")),
        (["-e", "page", "-e", "print"], lambda e: e["event"].startswith(("page.", "print"))),
        (["--thread", "app/*"], lambda e: e["thread"] == "app/main"),
        (["--thread", "kernel"], lambda e: (e["thread"] or "").startswith("kernel/")),
        (["--from", "3ms", "--to", "9000"], lambda e: 3000 <= e["cycle"] <= 9000),
        (["--line", "15..16"], lambda e: e["line"] in (15, 16)),
        (["--seq", "5..9"], lambda e: 5 <= e["seq"] <= 9),
        (["-n", "3"], lambda e: e["seq"] <= 3),
        (["--line", "16", "-e", "access"], lambda e: (e["line"], e["event"]) == (16, "access")),
    ],
)
def test_filters(cli, cli_json, paging, options, keep):
    cli("run", paging, "-o", "run")
    wanted = [event for event in stored("run") if keep(event)]
    assert wanted
    assert cli_json("log", "run", *options) == wanted
    assert len(cli("log", "run", *options).stdout.splitlines()) == len(wanted)


def test_an_address_finds_its_accesses_and_its_page(cli, cli_json, paging):
    cli("run", paging)
    found = cli_json("log", "latest", "--address", "0x1012", "-e", "access,page.evict")
    assert [(e["event"], e["line"]) for e in found] == [
        ("access", 12),
        ("page.evict", 15),
        ("access", 16),
    ]
    assert cli_json("log", "--address", "0x1014..0x1fff", "-e", "access") == []


@pytest.mark.parametrize("log", ["auto", "off", "tlb.*"])
def test_what_was_not_stored_comes_from_running_again(cli, paging, log):
    cli("run", paging, "-p", "hits=10010", "--log", "all", "-o", "all")
    cli("run", paging, "-p", "hits=10010", "--log", log, "-o", "some")
    everything = Path("all/events.jsonl").read_text()
    assert Path("some/events.jsonl").read_text() != everything
    done = cli("log", "some", "--json")
    assert (done.stdout, done.stderr) == (everything, "")


def test_a_changed_trace_leaves_the_stored_events_and_a_note(cli):
    trace = Path("t.lackey")
    trace.write_text(" L 1000,4\n" * 10_005)
    assert "--log all" in cli("replay", trace).stdout
    trace.write_text(" L 2000,4\n" * 10_005)
    done = cli("log", "-e", "access")
    assert done.returncode == 0
    assert done.stdout.count("address=0x1000") == len(done.stdout.splitlines()) == 10_000
    assert "t.lackey has changed" in done.stderr
    assert "log.capped" in cli("log", "--stored", "--seq", "10000..20000").stdout


def test_a_changed_model_is_noticed_before_anything_is_shown(cli, paging):
    cli("run", paging, "--log", "print", "-o", "run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("walk_cycles: 30", "walk_cycles: 31"))
    done = cli("log", "run")
    assert "running it again gives another cycles." in done.stderr
    assert len(done.stdout.splitlines()) == 1


def test_colour_only_adds_colour(cli, paging, monkeypatch):
    cli("run", paging)
    plain = cli("log").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = cli("log").stdout
    assert coloured != plain == re.sub(r"\x1b\[[\d;]*m", "", coloured)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--event", "page.falt"], "did you mean 'page.fault'"),
        (["--thread", "app/mian"], "did you mean 'app/main'"),
        (["--from", "4KiB"], "expected a time"),
        (["--line", "9..3"], "write 3..9"),
    ],
)
def test_bad_filters(cli, paging, options, said):
    cli("run", paging)
    done = cli("log", *options)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_damaged_line_is_named(cli, paging):
    cli("run", paging, "-o", "run")
    events = Path("run/events.jsonl")
    events.write_text(events.read_text().replace('{"seq":3,', "nonsense\n", 1))
    done = cli("log", "run")
    assert done.returncode == 2
    assert "events.jsonl:3:1: this is not an event" in done.stderr
