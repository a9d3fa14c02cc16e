import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import emu
from emu.cli.event_view import event_line, fields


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


def test_a_changed_trace_is_an_error_unless_the_stored_events_will_do(cli):
    trace = Path("t.lackey")
    trace.write_text(" L 1000,4\n" * 10_005)
    assert "--log all" in cli("replay", trace).stdout
    trace.write_text(" L 2000,4\n" * 10_005)
    done = cli("log", "-e", "access")
    assert done.returncode == 2
    assert cli("log", "-e", "access", "-n", "5").returncode == 0
    assert cli("log", "-e", "access", "--stored").stdout == done.stdout
    assert done.stdout.count("address=0x1000") == len(done.stdout.splitlines()) == 10_000
    assert "t.lackey has changed" in done.stderr
    assert "log.capped" in cli("log", "--stored", "--seq", "10000..20000").stdout


def test_a_changed_model_is_noticed_before_anything_is_shown(cli, paging):
    cli("run", paging, "--log", "print", "-o", "run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("walk_cycles: 30", "walk_cycles: 31"))
    done = cli("log", "run")
    assert "running it again gives a different cycles." in done.stderr
    assert (done.returncode, done.stdout) == (2, "")
    assert len(cli("log", "run", "--stored").stdout.splitlines()) == 1
    assert "made it" not in done.stderr
    manifest = Path("run/run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"emu": "0.1.0"}))
    assert "emu 0.1.0 made it" in cli("log", "run").stderr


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


@pytest.mark.parametrize(
    "line",
    [
        "nonsense",
        "",
        '{"seq":3',
        '{"seq":,"cycle":0,"event":"print"}',
        '{"seq":3,"cycle":0.5,"event":"print"}',
        '{"seq":3,"cycle":0,"event":"pri',
        '{"seq":3,"cycle":0,"event":"print","thread"',
    ],
)
def test_a_damaged_line_is_named(cli, paging, line):
    cli("run", paging, "-o", "run")
    events = Path("run/events.jsonl")
    events.write_text(events.read_text().replace('{"seq":3,', line + '\n{"seq":3,', 1))
    done = cli("log", "run")
    assert done.returncode == 2
    assert len(done.stdout.splitlines()) == 2
    assert "events.jsonl:3:1: this is not an event" in done.stderr


def test_kinds_whose_names_start_alike_are_told_apart(cli, cli_json, scenario):
    cli("run", scenario(*["heap.mark", "heap.mark_end"] * 2))
    for kind, lines in (("heap.mark", [6, 8]), ("heap.mark_end", [7, 9])):
        assert [event["line"] for event in cli_json("log", "-e", kind, "--stored")] == lines


numbers = st.integers(0, 62).flatmap(lambda bits: st.integers(0, 1 << bits)) | st.sampled_from(
    [10**n - less for n in range(19) for less in (0, 1)]
)


@given(numbers, numbers, numbers | st.integers(-(2**70), 2**70))
def test_numbers_are_printed_as_python_formats_them(seq, cycle, n):
    event = {"seq": seq, "cycle": cycle, "event": "print", "thread": "a/b", "line": 7, "n": n}
    assert event_line(event) == f"{seq:7} {cycle:12,}  {'a/b:7':22} {'print':15} n={n}"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (None, ""),
        (True, "x=true"),
        (False, "x=false"),
        (0.5, "x=0.5"),
        ("", 'x=""'),
        ("two words", 'x="two words"'),
        ("页\n", r"x=页\n"),
        ({"tlb": 1, "walk": 60}, "x=tlb:1+walk:60"),
        ([1, [], {"a": "b c"}], 'x=[1,[],a:"b c"]'),
    ],
)
def test_each_type_of_field(value, shown):
    event = {"seq": 1, "cycle": 0, "event": "print", "thread": None, "line": None, "x": value}
    assert event_line(event).partition("print")[2].strip() == fields(event) == shown


def test_each_line_of_a_long_log_has_its_own_events_header(cli, cli_json):
    cli("run", "tour", "-p", "shots=1")
    text = cli("log").stdout
    assert len(text) > 2 << 16  # so it was written in pieces
    for line, event in zip(text.splitlines(), cli_json("log"), strict=True):
        where = ":".join(str(event[key]) for key in ("thread", "line") if event[key])
        header = f"{event['seq']} {event['cycle']:,} {where} {event['event']}".split()
        assert line.split()[: len(header)] == header


def test_wide_names_keep_the_log_in_columns(cli):
    threads = {name: {"steps": [{"print": "x"}, {"sleep": "1ms"}]} for name in ("abcd", "线程")}
    emu.run({"processes": {"p": {"threads": threads}}}, out="run")
    narrow, wide = cli("log", "run", "--event", "print").stdout.splitlines()
    assert narrow.index("print") == wide.index("print") + 2


def test_the_address_filter_keeps_a_stored_access_that_only_ends_in_range(cli, cli_json):
    steps = [{"read": {"at": at, "size": 8}} for at in (0x10F8, 0x10FC, 0x1103, 0x1104)]
    emu.run({"processes": {"p": {"layout": "flat", "threads": {"t": {"steps": steps}}}}}, out="run")
    found = cli_json("log", "run", "--event", "access", "--address", "0x1100..0x1103")
    assert [event["address"] for event in found] == ["0x10fc", "0x1103"]
