"""Each replacement policy against its textbook statement, and users' own policies."""

import random
from pathlib import Path

import pytest
from support import manual_plugin, one_thread, plan_of, publish_policy, refusal, run

import emu
from emu.runs.machine import Machine


def referring(references, policy, frames, **options):
    """A reference is a page, or (page, writes)."""
    pairs = [each if isinstance(each, tuple) else (each, False) for each in references]
    Path("t").write_text("".join(f"{page << 12:x} {'RW'[writes]}\n" for page, writes in pairs))
    config = {"paging": {"policy": policy, "frames": frames}}
    return run(
        one_thread([{"replay": {"file": "t", "format": "rw"}}], "flat"), config=config, **options
    )


def victims(*arguments, **options):
    return [int(each["page"], 16) for each in referring(*arguments, **options).of("page.evict")]


def random_references(seed):
    rng = random.Random(seed)
    return [(min(rng.randrange(12), rng.randrange(12)), rng.random() < 0.3) for _ in range(200)]


class Slot:
    def __init__(self, page, time):
        self.page, self.loaded = page, time
        self.dirty, self.uses, self.counter = False, 0, 0


def model(references, frames, choose, tick=None):
    """Slots stand in a circle, with the hand at the first."""
    slots, evicted = [], []
    for time, (page, writes) in enumerate(references, 1):
        slot = next((each for each in slots if each.page == page), None)
        if slot is None:
            if len(slots) == frames:
                i = slots.index(choose(slots))
                evicted.append(slots[i].page)
                slots = slots[i + 1 :] + slots[:i]
            slots.append(slot := Slot(page, time))
        slot.referenced, slot.used = True, time
        slot.dirty |= writes
        slot.uses += 1
        if tick and time % 7 == 0:
            tick(slots)
    return evicted


def enhanced_clock(slots):
    while True:
        for slot in slots:
            if not slot.referenced and not slot.dirty:
                return slot
        for slot in slots:
            if not slot.referenced and slot.dirty:
                return slot
            slot.referenced = False


def age(slots):
    for slot in slots:
        slot.counter, slot.referenced = slot.counter >> 1 | slot.referenced << 2, False


MODELS = {
    "enhanced_clock": ({}, enhanced_clock),
    "lfu": ({}, lambda slots: min(slots, key=lambda s: (s.uses, s.used))),
    "mru": ({}, lambda slots: max(slots, key=lambda s: s.used)),
    "aging": (
        {"interval": 7, "bits": 3},
        lambda slots: min(slots, key=lambda s: (s.referenced, s.counter, s.loaded)),
        age,
    ),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("frames", [1, 2, 5, 8])
def test_victims_are_those_of_the_plain_algorithm(name, frames):
    options, *rules = MODELS[name]
    references = random_references(frames)
    expected = model(references, frames, *rules)
    assert victims(references, {"name": name, **options}, frames) == expected


def test_the_live_list_of_eight_pages():
    result = referring([*range(1, 9), 1, 4, 9, 10, 11], "live_list", 8)
    assert [each["page"] for each in result.of("page.hide")][:2] == ["0x1", "0x2"]
    assert [each["page"] for each in result.of("page.soft_fault")] == ["0x1"]
    assert [each["page"] for each in result.of("page.evict")] == ["0x2", "0x3", "0x4"]
    assert (result.metrics["paging.faults"], result.metrics["paging.page_ins"]) == (11, 0)


def test_the_live_lists_ratio():
    result = referring(range(8), {"name": "live_list", "ratio": 1}, 8)
    assert len(result.of("page.hide")) == 4


@pytest.mark.parametrize(("interval", "sweep", "victim"), [(3, 2, 1), (3, 1, 0), (9, 2, 0)])
def test_the_fast_hand_clears_bits_between_faults(interval, sweep, victim):
    policy = {"name": "two_handed_clock", "interval": interval, "sweep": sweep}
    assert victims([0, 1, 2, 0, 3], policy, 3) == [victim]


def test_wsclock_passes_an_old_dirty_page_and_starts_its_write():
    # The first eviction stamps pages 1 to 3, which then go unused for 20 accesses.
    references = [0, (1, True), 2, 3, *[4] * 20, 5]
    result = referring(references, {"name": "wsclock", "window": 10}, 4)
    assert [each["page"] for each in result.of("page.evict")] == ["0x0", "0x2"]
    assert [each["page"] for each in result.of("page.writeback")] == ["0x1"]
    assert victims(references, {"name": "wsclock", "window": 30}, 4) == [0, 1]
    assert victims(references, {"name": "wsclock", "window": 10, "scan": 1}, 4) == [0, 1]


def test_random_follows_the_seed_and_spares_no_frame():
    first, second = (referring(range(200), "random", 4, seed=s).of("page.evict") for s in (1, 2))
    assert first != second
    assert all(sum(each["frame"] == frame for each in first) > 30 for frame in range(4))


OPT = {"paging.policy": "opt", "paging.frames": 2}


def test_opt_is_refused_for_two_threads_or_a_time_limit():
    scenario = {"processes": {"app": {"threads": {"main": {}, "other": {}}}}}
    message = refusal(scenario, set=OPT)
    assert message.startswith("--set paging.policy: ")
    assert "app/main and app/other depends on timing" in message
    assert "limits.time" in refusal(one_thread([]), set=OPT | {"limits.time": "1s"})


def test_opt_is_refused_when_a_step_reads_the_time():
    steps = [{"repeat": {"times": 50, "as": "i", "do": [{"read": "(i + now % 7) % 5 * 4KiB"}]}}]
    with pytest.raises(emu.InputError, match=r"<scenario>:\d+:1: .* depend on timing"):
        Machine(plan_of(one_thread(steps, "flat"), set=OPT)).run()


def test_opt_follows_a_heap_whose_pages_come_and_go():
    cell = [{"alloc": {"size": 30_000, "zero": True, "as": "p"}}, {"free": "p"}, "heap.compress"]
    scenario = one_thread([{"repeat": {"times": 4, "do": cell}}])
    best, lru = (run(scenario, set=OPT | {"paging.policy": p}).metrics for p in ("opt", "lru"))
    assert 8 < best["paging.faults"] <= lru["paging.faults"]


def test_the_plugin_in_the_manual(cli):
    Path("mru.py").write_text(manual_plugin("mru"))
    references = [0, 1, 2, 3, 0, 1, 2, 3]
    assert victims(references, "mru", 3, plugins=[Path("mru.py")]) == [2, 1]
    settings = ["-s", "paging.policy=mru", "-s", "paging.frames=3"]
    assert (
        "5 faults" in cli("replay", "t", "--format", "rw", "--plugin", "mru.py", *settings).stdout
    )


def test_a_users_file_outranks_the_built_in_policy_of_its_name():
    Path("mru.py").write_text(manual_plugin("mru").replace("reversed(", "iter("))
    assert victims([0, 1, 2], "mru", 2) == [1]
    assert victims([0, 1, 2], "mru", 2, plugins=[Path("mru.py")]) == [0]


def test_a_policy_from_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "published_policy.py").write_text(manual_plugin("mru"))
    publish_policy(monkeypatch, "newest = published_policy:Mru")
    assert victims([0, 1, 2], "newest", 2) == [1]
