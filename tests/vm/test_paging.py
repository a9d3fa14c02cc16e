"""Demand paging among threads and processes; swap; large pages and global entries."""

import pytest
from support import one_thread, refusal, run

LRU = {"paging.policy": "lru"}


def flat_threads(**threads):
    return {"processes": {"app": {"layout": "flat", "threads": threads}}}


def test_two_faults_on_one_page_share_a_read_while_a_third_thread_runs():
    evict = [{"replay": {"pages": [0, 1]}}]
    start = [{"spawn": name} for name in "abc"] + [{"join": name} for name in "abc"]
    reader = {"steps": [{"read": 0}]}
    scenario = flat_threads(
        main={"steps": evict + start}, a=reader, b=reader, c={"steps": [{"print": "{now}"}]}
    )
    result = run(scenario, set=LRU | {"paging.frames": 1})
    assert [each["source"] for each in result.of("page.fault")][2:] == ["disk", "in_transit"]
    (page_in,) = result.of("page.in")
    assert (
        int(result.output[0]) < page_in["done"] < min(e["cycle"] for e in result.of("access")[2:])
    )


SHARING = """
    processes:
      a:
        threads:
          main:
            steps:
              - chunk.create: {name: s, size: 8KiB, global_entries: shared, as: c}
              - write: {at: c.base, value: 42}
              - sleep: 2ms
              - read: c.base + other
              - join: b
      b:
        start: 1ms
        threads:
          main:
            steps:
              - chunk.open: {name: s, as: c}
              - read: c.base
              - sleep: 5ms
              - read: {at: c.base, as: x}
              - print: "{x}"
    params: {shared: 0, other: 4KiB}
"""


def accesses_to_chunk(result):
    return [each for each in result.of("access") if int(each["address"], 16) >= 0x4000_0000]


@pytest.mark.parametrize("shared", [0, 1])
def test_a_shared_page_is_unmapped_from_every_process(shared):
    result = run(SHARING, set=LRU | {"paging.frames": 1}, params={"shared": shared})
    faulted = ["fault" in each["parts"] for each in accesses_to_chunk(result)]
    assert (faulted, result.output) == ([True, False, True, True], ["42"])


@pytest.mark.parametrize(
    ("shared", "asids", "missed"),
    [(0, 256, [1, 1, 0, 0]), (0, 0, [1, 1, 1, 1]), (1, 256, [1, 0, 0, 0]), (1, 0, [1, 0, 0, 0])],
)
def test_a_global_entry_serves_every_process_and_outlives_flushes(shared, asids, missed):
    result = run(SHARING, set={"mmu.asids": asids}, params={"shared": shared, "other": 0})
    assert ["miss" in each for each in accesses_to_chunk(result)] == missed


def test_protecting_a_global_entry_affects_one_process():
    protect = "- chunk.protect: {chunk: c, access: none}\n              - join: b"
    result = run(SHARING.replace("- join: b", protect), params={"shared": 1})
    assert result.assert_ok().output == ["42"]


def writing(n_pages, settings):
    steps = [{"touch": {"span": n_pages * 4096, "count": 3 * n_pages, "writes": 1}}]
    return run(one_thread(steps, "flat"), set=settings)


def test_frames_and_swap_together_hold_what_is_written():
    settings = LRU | {"paging.frames": 4, "paging.swap": "12KiB"}
    assert writing(7, settings).assert_ok().metrics["paging.swap_bytes"] == 12288
    result = writing(8, settings)
    assert result.exit()[:3] == ("panic", -4, "OUT-OF-MEMORY")
    assert [finding["kind"] for finding in result.findings] == ["out_of_memory"]
    assert "paging.swap" in result.findings[0]["message"]


def test_with_swap_full_a_page_that_was_never_written_goes_instead():
    steps = [{"write": 0}, {"replay": {"pages": [1, 2, 3]}}]
    result = run(one_thread(steps, "flat"), set=LRU | {"paging.frames": 2, "paging.swap": 0})
    assert [each["page"] for each in result.assert_ok().of("page.evict")] == ["0x1", "0x2"]


def test_a_flat_process_runs_out_of_ram_under_policy_none():
    assert writing(4, {"memory.ram": "16KiB"}).ok
    assert writing(5, {"memory.ram": "16KiB"}).findings[0]["kind"] == "out_of_memory"


def test_processes_that_replay_compete_for_frames(tmp_path):
    (tmp_path / "loop").write_text("1, 2, 3\n" * 5)
    replay = {
        "repeat": {"times": 2, "do": [{"replay": {"file": "loop", "format": "pages"}}, "yield"]}
    }
    process = {"layout": "flat", "threads": {"main": {"steps": [replay]}}}
    scenario = {"processes": {"a": process, "b": process}}
    assert run(scenario, set=LRU | {"paging.frames": 6}).metrics["paging.faults"] == 6
    evictions = run(scenario, set=LRU | {"paging.frames": 3}).of("page.evict")
    assert {("b/main", "a"), ("a/main", "b")} <= {(e["thread"], e["process"]) for e in evictions}


def large(size, page_size, more=(), **options):
    create = {"chunk.create": {"size": size, "page_size": page_size, "max": "8MiB", "as": "c"}}
    return run(one_thread([create, *more]), **options)


@pytest.mark.parametrize(("size", "reads"), [("64KiB", 4), ("2MiB", 3), ("4MiB", 3)])
def test_a_large_page_is_one_entry_as_high_in_the_table_as_it_can_be(size, reads):
    touch = {"touch": {"at": "c.base", "span": "c.size"}}
    result = large(1, size, [touch], config="x86_64", set={"mmu.walk_through": "none"})
    accesses = result.of("access")
    assert [each["parts"]["walk"] for each in accesses if "miss" in each] == [reads * 12]
    span = len(accesses) * 4096
    assert (
        span
        == accesses[1]["page_size"]
        == {"64KiB": 1 << 16, "2MiB": 1 << 21, "4MiB": 1 << 22}[size]
    )
    first = int(accesses[0]["physical"], 16)
    assert first % span == int(accesses[0]["address"], 16) % span == 0
    assert [int(each["physical"], 16) for each in accesses] == list(
        range(first, first + span, 4096)
    )


def test_sections_need_no_page_tables():
    small, sections = (large("4MiB", size, config="arm1176").metrics for size in ("4KiB", "1MiB"))
    assert small["memory.page_table_bytes"] - sections["memory.page_table_bytes"] == 4 * 1024


def test_shrinking_frees_whole_large_pages():
    more = [
        {"touch": {"at": "c.base", "span": "3MiB", "stride": "256KiB"}},
        {"chunk.adjust": {"chunk": "c", "size": "1MiB + 1"}},
        {"print": "{c.size}"},
        {"read": "c.base + 2MiB - 4"},
        {"read": "c.base + 2MiB"},
    ]
    result = large("3MiB", "1MiB", more)
    assert result.output == [str(2 << 20)]
    assert [each.get("failed", False) for each in result.of("access")][-2:] == [False, True]
    assert result.kernel.vm.usage.bytes == 0


def test_a_large_page_takes_its_frames_from_pageable_ones_and_keeps_them():
    fill = {"touch": {"at": "data.base", "span": "128KiB"}}
    create = {"chunk.create": {"size": "64KiB", "page_size": "64KiB", "as": "c"}}
    scenario = one_thread(
        [fill, create, {"read": "c.base"}, fill, {"read": "c.base"}], data="128KiB"
    )
    result = run(scenario, set=LRU | {"memory.ram": "128KiB"}).assert_ok()
    assert sum("cause" not in each for each in result.of("page.evict")) == 16
    assert "fault" not in result.of("access")[-1]["parts"]


def test_a_page_size_below_the_machines_is_refused():
    assert "out of range" in refusal(one_thread([{"chunk.create": {"size": 1, "page_size": 1024}}]))
