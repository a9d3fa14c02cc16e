from pathlib import Path

import pytest


@pytest.mark.parametrize(("hits", "log"), [(0, "auto"), (0, "off"), (10_010, "auto")])
def test_the_slowest_access_is_traced_to_the_line_that_evicted_its_page(
    cli, cli_json, paging, hits, log
):
    cli("run", paging, "-p", f"hits={hits}", "--log", log)
    (told,) = cli_json("explain", "latest", "--slowest", 1)["accesses"]
    assert told["parts"] == {"tlb": 1, "walk": 60, "fault": 1000, "io_wait": 20_001, "memory": 10}
    assert told["cycles"] == 21_072
    assert [(e["event"], e["page"], e["line"]) for e in told["causes"][:3]] == [
        ("page.fault", "0x1", 16),
        ("page.evict", "0x1", 15),
        ("page.fault", "0x3", 15),
    ]
    assert [field["value"] for field in told["fields"]] == ["0x0", "0x1", "0x10"]
    (page,) = told["pages"]
    assert [(each["set"], each["tag"], each["hit"]) for each in page["lookups"]] == [
        (1, "0x0", False)
    ]
    assert [level["entry"] for level in page["walk"]] == ["valid", "invalid"]


def test_the_text_names_the_victim_the_wait_and_the_source(cli, paging):
    cli("run", paging)
    text = cli("explain", "--slowest", 1).stdout
    assert "victim: page 0x2 of app (clean)" in text
    assert "least recently used" in text
    assert "because page 0x1 of app (dirty) is evicted" in text
    assert "in app/main, line 15\n" in text
    assert "- read: 0x3000" in text
    assert "21,072" in text


def test_slowest_is_the_top_of_a_full_log(cli, cli_json):
    small = [
        "-p",
        "shots=1",
        "-s",
        "paging.policy=clock",
        "-s",
        "paging.frames=30",
        "-c",
        "arm1176",
    ]
    cli("run", "tour", *small, "--log", "off")
    accesses = cli_json("log", "-e", "access")
    wanted = sorted(accesses, key=lambda access: -access["cycles"])[:60]
    told = cli_json("explain", "--slowest", 60)["accesses"]
    assert [each["event"] for each in told] == wanted
    for each in told:
        assert sum(each["parts"].values()) == each["cycles"]
        assert each["causes"][0]["seq"] == each["event"]["cause"]
        lookups = [lookup["tlb"] for page in each["pages"] for lookup in page["lookups"]]
        assert each["parts"]["tlb"] == sum(3 if tlb == "l2_tlb" else 1 for tlb in lookups)
        entries = [level["entry"] for page in each["pages"] for level in page["walk"]]
        n_read = sum(entry != "not read" for entry in entries)
        assert each["parts"].get("walk", 0) == 30 * n_read


def test_a_miss_leads_back_to_the_flush(cli, cli_json, scenario):
    other = "  other:\n    threads: {main: {steps: [{sleep: 1ms}, {compute: 1}]}}\n"
    steps = ["read: heap.base", "sleep: 2ms", "read: heap.base"]
    cli("run", scenario(*steps, rest=other), "-c", "arm926")
    (access,) = cli_json("log", "-e", "access", "--line", 8)
    (told,) = cli_json("explain", "--seq", access["seq"])["accesses"]
    causes = [cause["event"] for cause in told["causes"]]
    assert causes == ["tlb.miss", "tlb.flush", "l1d.miss", "cache.flush"]  # its caches are virtual
    assert "the TLB is flushed" in cli("explain", "--seq", access["seq"]).stdout


def test_an_access_across_pages_has_a_translation_for_each(cli, cli_json):
    Path("t.lackey").write_text(" L 1000,4\n L 1ffe,4\n")
    cli("replay", "t.lackey")
    access = cli_json("log", "-e", "access")[1]
    (told,) = cli_json("explain", "--seq", access["seq"])["accesses"]
    assert [(p["page"], p["lookups"][0]["hit"], bool(p["fault"])) for p in told["pages"]] == [
        ("0x1", True, False),
        ("0x2", False, True),
    ]


@pytest.mark.parametrize(
    ("setting", "walks"),
    [
        ("mmu.walk_cache=none", ["invalid - - -", "valid valid valid invalid", "valid " * 4]),
        (
            "mmu.walk_cache=8",
            ["invalid - - -", "valid valid valid invalid", "cached cached cached valid"],
        ),
    ],
)
def test_each_level_of_a_walk(cli, cli_json, setting, walks):
    """The first walk finds an empty root, the second no page, and the third a page."""
    Path("t.lackey").write_text(" L 1000,4\n L 2000,4\n L 1000,4\n")
    cli("replay", "t.lackey", "-s", setting, "-s", "mmu.tlb={entries: 1, ways: 1}")
    for access, wanted in zip(cli_json("log", "-e", "access"), walks, strict=True):
        (told,) = cli_json("explain", "--seq", access["seq"])["accesses"]
        entries = [level["entry"].replace("not read", "-") for level in told["pages"][0]["walk"]]
        assert entries == wanted.split()


def test_any_event_has_its_causes_and_effects(cli, cli_json, paging):
    cli("run", paging)
    evicted = cli_json("log", "-e", "page.evict")[0]
    told = cli_json("explain", "--seq", evicted["seq"])
    assert [(cause["event"], cause["line"]) for cause in told["causes"]] == [("page.fault", 15)]
    assert {"page.writeback", "page.fault"} <= {effect["event"] for effect in told["effects"]}
    for event in cli_json("log"):
        assert f"#{event['seq']} " in cli("explain", "--seq", event["seq"]).stdout
    assert "numbered 1 to" in cli("explain", "--seq", 9999).stderr


def test_the_history_of_a_page(cli, cli_json, paging):
    cli("run", paging)
    (history,) = cli_json("explain", "--address", "0x1010")["histories"]
    kinds = [event["event"] for event in history["events"] if event["line"]]
    assert kinds[:7] == [
        *("page.fault", "use", "page.evict", "page.writeback"),
        *("page.fault", "page.in", "use"),
    ]
    assert "No event" in cli("explain", "--address", "0x9000").stdout


def test_the_story_of_a_finding_and_the_history_of_its_cell(cli, cli_json, scenario):
    cli("run", scenario("alloc: {size: 40, as: p}", "free: p", "read: p + 20", "alloc: 400"))
    stories = {each["kind"]: each for each in cli_json("explain", "--findings")["findings"]}
    life = [(event["event"], event["line"]) for event in stories["use_after_free"]["events"]]
    assert life == [("heap.alloc", 6), ("heap.free", 7)]
    assert [event["line"] for event in stories["leak"]["events"]] == [9]
    text = cli("explain", "--findings").stdout
    assert "line 7  - free: p" in text
    assert "40 bytes allocated" in cli("explain", "--address", stories["leak"]["address"]).stdout


def test_a_panic_has_a_story_too(cli, scenario):
    cli("run", scenario("alloc: 100MiB"))
    text = cli("explain").stdout
    assert "panic in app/main, line 6" in text
    assert "a request for 104,857,600 bytes fails" in text


def test_a_large_page_has_its_own_set_and_a_shorter_walk(cli, cli_json):
    cli("run", "large_pages", "--case", "sections")
    first, second = cli_json("log", "-e", "access", "-n", 2)
    (logged,) = cli_json("log", "-e", "tlb.miss", "-n", 1)
    missed, hit = (
        cli_json("explain", "--seq", access["seq"])["accesses"][0]["pages"][0]
        for access in (first, second)
    )
    assert [level["entry"] for level in missed["walk"]] == ["valid", "not read"]
    for page in (missed, hit):
        assert [page["lookups"][0][key] for key in ("set", "tag")] == [logged["set"], logged["tag"]]
