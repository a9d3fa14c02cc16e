"""`emu explain` on walks, forks, huge pages and caches."""

import shutil
from pathlib import Path

import pytest
from support import DATA, blocks, one_thread, run

import emu
from emu.analysis.explain import explain

L1 = {"size": 128, "ways": 1, "line": 64, "cycles": 2, "classify": True}
CACHES = {"caches": {"l1d": L1, "l2": {"size": "4KiB", "cycles": 8}}}


def explained(steps, config=None, layout="flat"):
    result = emu.run(one_thread(steps, layout), config or {})
    return [explain(result, seq=each["seq"])["accesses"][0] for each in result.events("access")]


def way(told, purpose="access"):
    return [(each["cache"], each["hit"]) for each in told["caches"] if each["for"] == purpose]


def test_a_walk_gives_the_physical_address_of_each_entry():
    """Tables lie just above RAM, in the order made. Each here is 4 KiB, of 4-byte entries."""
    config = {"memory": {"ram": "1MiB"}, "mmu": {"tlb": {"entries": 1, "ways": 1}}}
    first, _, again = explained([{"read": at} for at in (0xC05000, 0xC06000, 0xC05000)], config)
    assert [level.get("physical") for level in first["pages"][0]["walk"]] == ["0x10000c", None]
    assert [level["physical"] for level in again["pages"][0]["walk"]] == ["0x10000c", "0x101014"]


def test_a_run_from_before_walks_were_logged_still_opens(cli, cli_json):
    shutil.copytree(DATA / "runs/format-1", "old")
    summary = Path("old/summary.json")  # it now differs from any rerun
    summary.write_text(summary.read_text().replace('"cycles.total": ', '"cycles.total": 1'))
    told = cli_json("explain", "old", "--stored", "--slowest", 100)["accesses"]
    walks = [page["walk"] for each in told for page in each["pages"] if page["walk"]]
    assert {level["entry"] for walk in walks for level in walk} == {"unknown"}
    assert "level 1: entry 0x" in cli("explain", "old", "--stored", "--slowest", 100).stdout


def test_a_copy_leads_back_to_its_fork(cli, cli_json):
    cli("run", "copy_on_write", "--case", "it writes 16 pages")
    (fork,) = cli_json("log", "-e", "process.fork")
    *_, copying, _, last_owner = cli_json("log", "-e", "access")
    for access, kind in ((copying, "copy_on_write"), (last_owner, "write_enable")):
        (told,) = cli_json("explain", "--seq", access["seq"])["accesses"]
        assert (told["causes"][0]["kind"], told["causes"][1]) == (kind, fork)
        text = cli("explain", "--seq", access["seq"]).stdout
        assert f"faults ({kind})" in text
        assert "because app forks app.1, and they share 256 private pages" in text
        assert "- fork: {as: child}" in text
    parent, child = cli_json("explain", "--address", copying["address"])["histories"]
    assert fork in parent["events"]
    assert [event["event"] for event in child["events"][:2]] == ["process.fork", "page.fault"]


def test_a_fault_in_the_middle_of_a_huge_page():
    steps = [{"mmap": {"size": "4MiB", "at": "4MiB"}}, {"write": "5MiB"}]
    (told,) = explained(steps, {"paging": {"huge": "always"}}, "mapped")
    assert told["causes"][0]["kind"] == "huge"
    assert told["pages"][0]["fault"] == told["causes"][0]["seq"]


def test_the_way_through_the_caches(cli, cli_json):
    """Addresses 0 and 128 share a set of the first level."""
    Path("t.lackey").write_text(" L 0,4\n L 80,4\n L 0,4\n L 4,4\n")
    cli(
        "replay",
        "t.lackey",
        "-c",
        "textbook",
        "-s",
        "mmu.page_size=256",
        "-s",
        f"caches={CACHES['caches']}",
    )
    accesses = cli_json("log", "-e", "access")
    told = [cli_json("explain", "--seq", each["seq"])["accesses"][0] for each in accesses]
    cold = [("l1d", False), ("l2", False)]
    assert [*map(way, told)] == [cold, cold, [("l1d", False), ("l2", True)], [("l1d", True)]]
    assert [(each["served_by"], each["latency"]) for each in told] == [
        *[("memory", 20)] * 2,
        ("l2", 10),
        ("l1d", 2),
    ]
    text = cli("explain", "--seq", accesses[2]["seq"]).stdout
    assert "conflict miss in l1d: 0x0, set 0, tag 0x0" in text
    assert "because 0x80 misses in l1d, and takes a line of set 0" in text
    assert "hit in l2" in text
    assert "10  cycles until l2 answered" in text


def test_an_overlapped_miss_has_its_latency_and_a_shorter_stall():
    config = CACHES | {"cpu": {"width": 4, "window": 64, "outstanding_misses": 8}}
    told = explained([{"read": 0}, {"touch": {"at": 64, "stride": 64, "count": 6}}], config)
    for each in told[2:]:
        assert way(each) == [("l1d", False), ("l2", False)]
        assert each["cycles"] < 20 <= each["latency"]


@pytest.mark.parametrize("purpose", ["walk", "prefetch"])
def test_misses_of_walks_and_prefetches_are_told_apart(purpose):
    caches = CACHES["caches"] | {"l1d": L1 | {"prefetch": "next_line"}}
    (told,) = explained([{"read": 0}], {"caches": caches, "mmu": {"walk_through": "l2"}})
    assert way(told) == [("l1d", False), ("l2", False)]
    assert way(told, purpose) == [("l2", False)]


@pytest.mark.once
def test_the_summary_has_copies_and_huge_pages_only_when_there_are_some(cli):
    copying = cli("run", "copy_on_write", "--case", "it writes 16 pages").stdout
    huge = cli("run", "huge_pages", "--case", "sparse, huge pages").stdout
    assert "273 faults, 16 copy-on-write faults" in copying
    assert "paging   8 faults\n  huge     8 pages\n" in huge
    assert "  huge  " not in copying


def test_the_manuals_examples(cli):
    first, *others = blocks("address-spaces.md", "yaml")
    for scenario in others:
        run(scenario).assert_ok()
    Path("fork.yaml").write_text(first)
    assert cli("run", "fork.yaml").returncode == 0
    told = cli("explain", "--slowest", 2).stdout
    assert all(line.strip() in told for line in blocks("address-spaces.md", "text")[0].splitlines())
