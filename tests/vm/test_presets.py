"""Preset page tables, and the small system of Bryant and O'Hallaron's section 9.6.4."""

import json

import pytest
from support import DATA, one_thread, run

SYSTEM = json.loads((DATA / "vm/csapp-small-system.json").read_text())
TABLE = {each["vpn"]: each["ppn"] for each in SYSTEM["page_table"] if each["valid"]}
CACHED = {each["tag"] << 2 | each["set"]: each["ppn"] for each in SYSTEM["tlb"] if each["valid"]}


@pytest.mark.parametrize("case", SYSTEM["cases"], ids=lambda case: case["va_hex"])
def test_small_system(case):
    steps = [{"replay": {"pages": list(CACHED)}}, {"read": {"at": case["va"], "size": 1}}]
    result = run(one_thread(steps, "flat", map=TABLE | CACHED), config="textbook")
    access = result.of("access")[-1]
    assert ("miss" not in access) == case["tlb_hit"]
    assert result.metrics["paging.faults"] == case["page_fault"]
    if not case["page_fault"]:
        assert int(access["physical"], 16) == case["pa"]
    if not case["tlb_hit"]:
        miss = result.of("tlb.miss")[-1]
        fields = (int(miss["page"], 16), miss["set"], int(miss["tag"], 16))
        assert fields == (case["vpn"], case["tlb_set"], case["tlb_tag"])


def flat(steps, **keys):
    return {"layout": "flat", **keys, "threads": {"main": {"steps": steps}}}


def frames_read(result, thread):
    return [int(e["physical"], 16) >> 6 for e in result.of("access") if e["thread"] == thread]


def test_processes_that_name_one_frame_share_its_bytes():
    writer = flat([{"write": {"at": 64, "value": 7}}, {"join": "b"}], map={1: 9})
    reader = flat([{"read": {"at": 128, "as": "x"}}, {"print": "{x}"}], map={2: 9}, start=50_000)
    assert run({"processes": {"a": writer, "b": reader}}, config="textbook").output == ["7"]


@pytest.mark.parametrize("policy", ["none", "fifo"])
def test_a_late_preset_gets_its_frame_from_the_page_that_took_it(policy):
    filler = flat(
        [{"touch": {"count": 63 if policy == "none" else 70}}, {"join": "late"}], start="1ms"
    )
    late = flat([{"read": 0}], map={0: 5}, start="1s")
    scenario = {"processes": {"early": flat([], map={0: 5}), "filler": filler, "late": late}}
    result = run(scenario, config="textbook", set={"paging.policy": policy}).assert_ok()
    assert 5 in frames_read(result, "filler/main")
    assert frames_read(result, "late/main") == [5]


def test_frames_kept_for_a_preset_are_used_last_and_stay_within_ram():
    processes = {"app": flat([{"touch": {"count": 64}}]), "late": flat([], map={0: 5}, start="1s")}
    frames = frames_read(run({"processes": processes}, config="textbook").assert_ok(), "app/main")
    assert frames == [*range(5), *range(6, 64), 5]


def test_more_presets_than_frames_is_out_of_memory():
    scenario = one_thread([], "flat", map={0: 0, 1: 1, 2: 2})
    result = run(scenario, config="textbook", set={"paging.policy": "lru", "paging.frames": 2})
    assert [finding["kind"] for finding in result.findings] == ["out_of_memory"]


@pytest.mark.parametrize("asids", [0, 256])
@pytest.mark.parametrize("case", SYSTEM["cases"], ids=lambda case: case["va_hex"])
def test_the_small_system_typed_in_as_it_stands(case, asids):
    table = {page: {"frame": "null"} for page in range(16)} | TABLE | CACHED
    steps = [{"read": {"at": case["va"], "size": 1}}]
    scenario = one_thread(steps, "mapped", map=table, tlb=list(CACHED))
    result = run(scenario, config="textbook", set={"mmu.asids": asids})
    assert result.metrics["tlb.hits"] == case["tlb_hit"]
    if not case["page_fault"]:
        assert int(result.of("access")[0]["physical"], 16) == case["pa"]
    elif case["vpn"] in table:
        assert result.metrics["paging.page_ins"] == 1


@pytest.mark.parametrize(
    ("step", "why"),
    [
        ({"write": 64}, "does not allow that"),
        ({"execute": 64}, "does not allow that"),
        ({"read": 128}, "outside the memory"),
        ({"read": 126}, "read at 0x80"),
    ],
)
def test_a_mapped_process_has_only_its_map_and_its_protection(step, why):
    scenario = one_thread([{"read": 64}, step], "mapped", map={1: {"frame": 3, "protection": "r"}})
    result = run(scenario, config="textbook")
    assert result.exit() == ("panic", 3, "KERN-EXEC")
    assert why in result.summary["problems"][0]["message"]


def test_preset_bits_decide_the_victims_and_their_writes():
    """The enhanced clock takes a page with neither bit, and then one that is only dirty."""
    table = {0: {"frame": 0, "referenced": True}, 1: {"frame": 1, "dirty": True}, 2: 2}
    scenario = one_thread([{"write": 640}, {"write": 704}], "flat", map=table)
    result = run(
        scenario, config="textbook", set={"paging.policy": "enhanced_clock", "paging.frames": 3}
    )
    assert [(e["page"], e["dirty"]) for e in result.of("page.evict")] == [
        ("0x2", False),
        ("0x1", True),
    ]


def test_the_first_preloaded_entry_is_the_oldest():
    steps = [{"read": page * 64} for page in (3, 1, 2)]
    scenario = one_thread(steps, "mapped", map={1: 1, 2: 2, 3: 3}, tlb=[2, 1])
    result = run(scenario, config="textbook", set={"mmu.tlb": {"entries": 2, "ways": 2}})
    assert [miss["page"] for miss in result.of("tlb.miss")] == ["0x3", "0x2"]


def test_a_preset_referenced_bit_stands_where_a_fault_would_set_none():
    table = {0: {"frame": 0, "referenced": True}, 1: 1}
    paging = {"policy": {"name": "clock", "load_referenced": False}, "frames": 2}
    result = run(
        one_thread([{"read": 640}], "flat", map=table), config=["textbook", {"paging": paging}]
    )
    assert [e["page"] for e in result.of("page.evict")] == ["0x1"]
