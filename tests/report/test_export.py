import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import polars as pl
import pytest
from support import one_thread

import emu
from emu.report.tables import write_table

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1", "\t=1"]


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def tour(cli):
    settings = ["-s", "paging.policy=lru", "-s", "paging.frames=20", "-s", "cpu.clock=333MHz"]
    cli("run", "tour", "-p", "shots=1", *settings, "-o", "run", "--log", "off")
    return emu.load("run")


def test_perfetto_has_slices_that_nest_counters_and_flows(cli, tour):
    assert cli("export", "run", "--to", "perfetto", "-o", "out.json").returncode == 0
    phases = defaultdict(list)
    for record in json.loads(Path("out.json").read_text())["traceEvents"]:
        phases[record["ph"]].append(record)
    names = {each["tid"]: each["args"]["name"] for each in phases["M"] if "tid" in each}
    tracks = defaultdict(list)
    for each in phases["X"]:
        start = round(each["ts"] * 1000)
        tracks[names[each["tid"]]].append((start, start + round(each["dur"] * 1000)))
    assert (
        sum(end - start for start, end in tracks["core 0"])
        == tour.metrics["cycles.total"] * 1000 // 333
    )
    for slices in tracks.values():
        open_until = []
        for start, end in sorted(slices, key=lambda each: (each[0], -each[1])):
            open_until = [each for each in open_until if each > start]
            assert all(end <= each for each in open_until)
            open_until.append(end)

    levels = {each["name"]: each["args"]["value"] for each in phases["C"]}
    assert levels["TLB misses"] == tour.metrics["tlb.misses"]
    assert levels["evictions"] == tour.metrics["paging.evictions"] > 0
    assert levels["committed bytes"] == levels["live bytes in camera/main"] == 0

    caused = [event["seq"] for event in tour.events() if "cause" in event]
    assert (
        sorted(each["id"] for each in phases["s"]) == [each["id"] for each in phases["f"]] == caused
    )
    arrows = arrows_in_perfetto(json.loads(Path("out.json").read_text())["traceEvents"])
    assert arrows == {e["seq"]: (e["cause"], e["seq"]) for e in tour.events() if "cause" in e}


def arrows_in_perfetto(records):
    """An end binds to the last slice opened on its track, and the earlier slice is the tail."""
    latest, ends = {}, defaultdict(list)
    timed = [each for each in records if each["ph"] in "Xsf"]
    for each in sorted(
        timed, key=lambda each: (each["ts"], -each.get("dur", 0) * (each["ph"] == "X"))
    ):
        if each["ph"] == "X":
            latest[each["tid"]] = each
        else:
            ends[each["id"]].append(latest[each["tid"]])
    by_start = {id: sorted(pair, key=lambda each: each["ts"]) for id, pair in ends.items()}
    return {id: tuple(each["args"].get("seq") for each in pair) for id, pair in by_start.items()}


def test_tables_have_every_event(cli, tour):
    events = list(tour.events())
    assert cli("export", "run", "-o", "out.csv").returncode == 0
    assert cli("export", "run", "--to", "parquet").returncode == 0
    rows, frame = read_csv("out.csv"), pl.read_parquet("run.parquet")
    assert [int(row["seq"]) for row in rows] == frame["seq"].to_list() == [e["seq"] for e in events]
    for event, row in zip(events, rows, strict=True):
        for key, value in event.items():
            assert type(value) not in (int, str) or row[key] == str(value)
    assert frame["parts.walk"].sum() == tour.metrics["cycles.walk"]
    cli("export", "run", "--event", "page.evict", "-o", "some.csv")
    kinds = Counter(row["event"] for row in read_csv("some.csv"))
    assert kinds == {"page.evict": tour.metrics["paging.evictions"]}


def test_a_column_has_one_type_however_late_its_values_differ(cli, stored):
    many = {"touch": {"at": "p", "span": 64, "count": 21_000}}
    grow = [
        {"alloc": {"size": 64, "as": "p"}},
        {"alloc": 8},
        {"realloc": {"cell": "p", "size": 999}},
    ]
    stored(one_thread([grow[0], many, *grow]), "run", "--log", "all")
    cli("export", "run", "-o", "out.parquet")
    result, frame = emu.load("run"), pl.read_parquet("out.parquet")
    assert frame.equals(result.events_frame())
    assert frame["from"].to_list() == [event.get("from") for event in result.events()]
    assert frame["address"].dtype == pl.UInt64
    assert frame.filter(event="access")["parts.walk"].null_count() == 0


def test_the_highest_addresses_survive(cli):
    Path("t.lackey").write_text(" L ffffffffff600001,1\n")
    cli("replay", "t.lackey", "-s", "mmu.address_bits=64")
    for name in ("out.csv", "out.parquet"):
        cli("export", "latest", "--event", "access", "-o", name)
    assert read_csv("out.csv")[0]["address"] == "0xffffffffff600001"
    assert pl.read_parquet("out.parquet")["address"].to_list() == [0xFFFFFFFFFF600001]


@pytest.mark.once
def test_no_text_is_a_formula_in_csv_and_parquet_keeps_it_as_it_is(cli, stored):
    texts = [*FORMULAS, 'a,"b"\nc', "-4", "页"]
    scenario = one_thread([{"print": text} for text in texts])
    stored(scenario, "run")
    Path("s.json").write_text(json.dumps(scenario | {"cases": [{"name": text} for text in texts]}))
    cli("sweep", "s.json", "-o", "sweep")
    for arguments, column in ((["run", "--event", "print"], "text"), (["sweep"], "case")):
        for name in ("out.csv", "out.parquet"):
            assert cli("export", *arguments, "-o", name).returncode == 0
        assert [row[column] for row in read_csv("out.csv")] == [
            "'" * (t in FORMULAS) + t for t in texts
        ]
        assert pl.read_parquet("out.parquet")[column].to_list() == texts


@pytest.mark.once
def test_a_sweep_has_a_row_for_each_cell_failed_ones_too(cli):
    Path("t.pages").write_text("1, 2, 3")
    grid = [
        "--vary",
        "mmu.tlb.ways=5,2,full",
        "--vary",
        "mmu.levels=1,4",
        "-s",
        "mmu.address_bits=64",
    ]
    rows = json.loads(cli("sweep", "t.pages", *grid, "-s", "mmu.page_size=16", "--json").stdout)[
        "rows"
    ]
    cli("export", "latest", "-o", "out.parquet")
    frame = pl.read_parquet("out.parquet")
    assert frame["mmu.tlb.ways"].to_list() == ["5", "5", "2", "2", "full", "full"]
    for name in ("cycles.total", "memory.page_table_bytes"):
        assert frame[name].to_list() == pytest.approx([row["metrics"].get(name) for row in rows])
    assert "a sweep has no events" in cli("export", "latest", "--to", "perfetto").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "parqet"], "did you mean 'parquet'"),
        (["-o", "out.txt"], "choose a format"),
        (["nowhere", "--to", "csv"], "no run is here"),
    ],
)
def test_bad_input_is_refused(cli, arguments, message):
    done = cli("export", *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_dash_is_standard_output_and_a_link_is_followed(cli, stored):
    stored(one_thread([{"print": "hello"}]), "run")
    Path("link.csv").symlink_to("out.csv")
    cli("export", "run", "-o", "link.csv")
    assert cli("export", "run", "--to", "csv", "-o", "-").stdout == Path("out.csv").read_text()
    assert not Path("-").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_a_full_disk_is_no_bug(to):
    with pytest.raises(OSError, match="No space left"):
        write_table(pl.DataFrame({"a": range(1000)}), to, Path("/dev/full"))
