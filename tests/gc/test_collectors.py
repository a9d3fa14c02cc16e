"""What each family of collector must do, worked out from its rules."""

import gc
import random
from pathlib import Path

import pytest
from support import one_thread, plain_yaml, refusal, run

import emu
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.gc.roots import Roots
from emu.gc.stats import bounded_utilisation, minimum_utilisation, percentile
from emu.gc.tracing import MODES
from emu.heap.deferred import DeferredAccesses
from emu.vm.access import BATCH

TRACING = ["mark_sweep", "mark_compact", "copying", "generational"]
MANAGING = [name for name in modules_in("emu.gc.collectors") if name != "atexit"]
CLASSES = {
    "N": {"size": 24, "refs": ["f", "g"], "fields": ["x"]},
    "K": {"size": 1000, "refs": ["f"]},
}


def scenario(steps, collector, **heap):
    main = {"steps": plain_yaml(f"[{steps}]")}
    return {
        "config": {"heap": {"collector": collector, **heap}},
        "classes": CLASSES,
        "processes": {"app": {"globals": {"G": 0}, "threads": {"main": main}}},
    }


def play(steps, collector, set=None, **heap):
    return run(scenario(steps, collector, **heap), set=set).assert_ok()


def new(*targets, of="N"):
    return "".join(f"{{new: {{class: {of}, as: {target}}}}}, " for target in targets)


def chain(n, of="N"):
    link = new("p", of=of) + "{let: {p.f: head, head: p, p: null}}"
    return f"{{let: {{head: null}}}}, {{repeat: {{times: {n}, do: [{link}]}}}}, "


@pytest.mark.parametrize("name", MANAGING)
def test_garbage_goes_and_the_rest_keeps_its_bytes(name):
    steps = (
        new("junk", "a", "junk", "a.f", "G")
        + "{let: {junk: null, a.x: 5, G.x: 6}}, {write: {at: a.f + 20, value: 77}}, gc.collect,"
        "{read: {at: a, as: word}}, assert: word == a.f, {read: {at: a.f + 20, as: n}},"
        "print: '{a.x} {G.x} {n} {heap.count}'"
    )
    result = play(steps, name)
    assert result.output == ["5 6 77 3"]
    assert (result.metrics["heap.allocs"], result.metrics["gc.freed_objects"]) == (5, 2)
    assert result.findings == []


@pytest.mark.parametrize("name", MANAGING)
def test_cells_from_alloc_are_neither_traced_nor_moved(name):
    steps = (
        new("junk", "a") + "{alloc: {size: 8, as: a.g}}, {let: {junk: null, was: a.g + 0}},"
        "{write: {at: was, value: 9}}, gc.collect, {read: {at: a.g, as: n}},"
        "print: '{a.g == was} {n}', free: was"
    )
    assert play(steps, name).output == ["1 9"]


@pytest.mark.parametrize("name", ["mark_compact", "copying", "generational"])
def test_a_move_updates_the_fields_of_a_local(name):
    steps = (
        new("junk") + "{local: {class: N, as: a}}, " + new("a.f") + "{let: {a.x: a.f, junk: null}},"
        "{let: {was: a.f + 0}}, gc.collect, {read: {at: a, as: word}},"
        "print: '{a.f != was} {word == a.f} {a.x == a.f}'"
    )
    assert play(steps, name).output == ["1 1 1"]


def test_dead_locals_do_not_pile_up_among_the_roots():
    steps = new("G") + "{repeat: {times: 300, do: [{local: {class: N, as: a}}, {let: {a.f: G}}]}}"
    result = play(steps, "refcount")
    kept = [each for each in gc.get_objects() if isinstance(each, Roots)]
    (roots,) = [each for each in kept if each.storage.log is result.kernel.log]
    assert len(roots.external_holders) < 100


def test_a_scripted_cycle_survives_a_full_heap():
    steps = "gc.start, {repeat: {times: 12, do: [new: K, gc.step]}}, gc.finish, gc.collect,"
    result = play(steps + "print: '{heap.count}'", "mark_sweep", max="4KiB")
    assert (result.output, result.findings) == (["0"], [])


@pytest.mark.parametrize("name", MANAGING)
def test_an_element_keeps_its_array_alive(name):
    steps = (
        new("junk") + "{new: {class: N, count: 4, as: a}}, {new: {class: N, as: 'a[3].f'}},"
        "{let: {e: 'a[3]', a: null, junk: null, e.f.x: 8}}, gc.collect,"
        "print: '{e.f.x} {heap.count}'"
    )
    assert play(steps, name).output == ["8 2"]


@pytest.mark.parametrize("name", MANAGING)
def test_a_local_and_a_cleanup_item_are_roots(name):
    steps = (
        "cleanup.create, {local: {class: N, as: s}}, "
        + new("s.f", "p")
        + "{trap: {do: [cleanup.push: p, {let: {p: null}}, {gc.collect: {as: n}}, cleanup.pop]}},"
        "print: '{n}'"
    )
    assert play(steps, name).output == ["0"]


@pytest.mark.parametrize("name", MANAGING)
def test_out_of_memory_comes_only_when_live_objects_fill_the_heap(name):
    churn = "{repeat: {times: 300, do: [new: K]}}, "
    fill = (
        "{let: {head: null, e: 0}}, {repeat: {while: e == 0, do: ["
        "{new: {class: K, as: p, status: e}}, {if: {cond: p, then: [{let: {p.f: head, head: p}}]}}"
        "]}}, print: '{heap.count}'"
    )
    result = play(churn + fill, name, max="64KiB")
    usable = 64 * 1024 // (2 if name == "copying" else 1) * (7 / 8 if name == "generational" else 1)
    assert usable // 1016 - 2 <= int(result.output[0]) <= usable // 1008
    assert result.metrics["heap.failures"] == 1
    if name in TRACING:
        assert result.of("gc.end")[-1]["kind"] == "full"


@pytest.mark.parametrize("name", MANAGING)
def test_a_long_chain_needs_no_host_recursion(name):
    steps = chain(3000) + "gc.collect, {let: {head: null}}, gc.collect"
    assert emu.run(scenario(steps, name, track_accesses=False)).metrics["gc.freed_objects"] == 3000


@pytest.mark.once
@pytest.mark.parametrize("allocator", modules_in("emu.heap.allocators"))
def test_mark_sweep_never_moves_on_any_allocator(allocator):
    steps = (
        new("junk", "a") + "{let: {junk: null, was: a + 0}}, {repeat: {times: 200, do: [new: K]}},"
        "gc.collect, print: '{a == was} {heap.count}'"
    )
    assert play(steps, "mark_sweep", allocator=allocator, max="128KiB").output == ["1 1"]


def test_compaction_keeps_the_order_and_leaves_one_free_run():
    steps = (
        new("junk", "c", "junk", "b", "junk", "a") + "{let: {junk: null}}, gc.collect,"
        "print: '{c - heap.base} {b - c} {a - b} {heap.available == heap.biggest}'"
    )
    assert play(steps, "mark_compact").output == ["8 32 32 1"]


def test_copying_lays_out_breadth_first_and_its_work_follows_live_bytes():
    tree = new("t", "t.f", "t.f.f", "t.f.g", "t.g", "t.g.f")
    order = "print: '{t.f - t} {t.g - t} {t.f.f - t} {t.f.g - t} {t.g.f - t}'"
    results = [
        play(f"{tree} {{repeat: {{times: {n}, do: [new: N]}}}}, gc.collect, {order}", "copying")
        for n in (1, 500)
    ]
    assert [result.output for result in results] == [["32 64 96 128 160"]] * 2
    assert [result.metrics["gc.copied_bytes"] for result in results] == [6 * 24] * 2
    assert results[0].metrics["cycles.gc"] == results[1].metrics["cycles.gc"]


class TestCounting:
    CYCLE = new("a", "b") + "{let: {a.f: b, b.f: a}}, "

    def test_a_held_cycle_survives_trial_deletion_with_its_counts_intact(self):
        steps = (
            self.CYCLE + "{let: {a: null}}, {gc.collect: {as: n}}, print: '{n}',"
            "{let: {b.f: null}}, print: '{heap.count}', {let: {b: null}}, print: '{heap.count}'"
        )
        assert play(steps, {"name": "refcount", "cycles": True}).output == ["0", "1", "0"]

    def test_only_unreachable_objects_leak(self):
        result = play(self.CYCLE + new("G", "c"), "refcount")
        assert (result.findings, result.metrics["gc.freed_objects"]) == ([], 0)

    def test_self_assignment(self):
        steps = new("a", "a.f") + "{let: {a.f: a.f}}, print: '{heap.count}'"
        assert play(steps, "refcount").output == ["2"]

    def test_a_cascade_is_one_step_and_a_pause(self):
        result = play(chain(50) + "{let: {head: null}}, compute: 1", "refcount")
        assert len({event["cycle"] for event in result.of("gc.free")}) == 1
        (pause,) = result.of("gc.pause")
        assert (pause["kind"], result.metrics["gc.freed_objects"]) == ("cascade", 50)
        assert pause["cycles"] > 50 * (2 + 11)

    def test_pressure_starts_cycle_collection(self):
        steps = f"{{repeat: {{times: 400, do: [{self.CYCLE}]}}}}"
        assert (
            play(steps, {"name": "refcount", "cycles": True}, max="8KiB").metrics["heap.failures"]
            == 0
        )


class TestGenerations:
    OLD = new("o") + "gc.collect, "
    MINOR = "{gc.collect: {kind: minor, as: n}}, print: '{n}', "

    @pytest.mark.parametrize(("barrier", "lost"), [("auto", 0), ("none", 1)])
    def test_the_remembered_set(self, barrier, lost):
        steps = self.OLD + new("o.f") + "{let: {was: o.f + 0}}, " + self.MINOR
        steps += "{read: {at: o, as: word}}, print: '{word != was and word == o.f}'"
        result = run(scenario(steps, {"name": "generational", "barrier": barrier}))
        assert [each["kind"] for each in result.summary["problems"]] == ["lost_object"] * lost
        assert (result.output, result.metrics["gc.lost_objects"]) == (
            [str(lost), str(1 - lost)],
            lost,
        )

    def test_nepotism(self):
        steps = (
            self.OLD
            + new("o.f")
            + "{let: {o: null}}, "
            + self.MINOR
            + "{gc.collect: {as: n}}, print: '{n}'"
        )
        result = play(steps, "generational")
        assert (result.output, result.metrics["gc.floating_bytes"]) == (["0", "2"], 24)

    def test_an_edge_made_by_promotion(self):
        steps = (
            new("p") + self.MINOR + new("p.f") + self.MINOR + self.MINOR + "print: '{heap.count}'"
        )
        result = play(steps, "generational")
        assert (result.output, result.metrics["gc.barrier_hits"]) == (["0", "0", "0", "2"], 0)

    @pytest.mark.parametrize("age", [1, 3])
    def test_promotion_age(self, age):
        result = play(new("p") + self.MINOR * 5, {"name": "generational", "promotion_age": age})
        assert (result.metrics["gc.copied_bytes"], result.metrics["gc.promoted_bytes"]) == (
            24 * age,
            24,
        )

    def test_a_minor_collection_scans_only_the_young_and_the_remembered(self):
        result = play(chain(100) + "gc.collect, " + new("head.g") + self.MINOR, "generational")
        assert result.of("gc.end")[-1]["work"] == [2]


def test_minimum_mutator_utilisation():
    shares = [minimum_utilisation([(10, 20), (30, 40)], 100, w) for w in (10, 20, 30, 40, 100)]
    assert shares == pytest.approx([0, 1 / 2, 1 / 3, 1 / 2, 0.8])
    assert [percentile(list(range(1, 201)), rank) for rank in (50, 99, 100)] == [100, 198, 200]


def test_bounded_mutator_utilisation():
    shares = [bounded_utilisation([(10, 20), (30, 40)], 100, w) for w in (10, 20, 30, 40, 100)]
    assert shares == pytest.approx([0, 1 / 3, 1 / 3, 1 / 2, 0.8])
    for seed in range(30):
        rng = random.Random(seed)
        pauses = [(start, start + rng.randrange(5)) for start in rng.sample(range(56), 9)]
        free = [not any(a <= time < b for a, b in pauses) for time in range(60)]
        window = rng.randint(1, 40)
        least = min(sum(free[a:b]) / (b - a) for a in range(60) for b in range(a + window, 61))
        assert bounded_utilisation(pauses, 60, window) == pytest.approx(least)


@pytest.mark.parametrize("name", ["mark_sweep", "copying"])
def test_mark_cons_ratio(name):
    """Two of five objects are traced, three times."""
    steps = new("a", "b", "b", "b", "b") + "gc.collect, gc.collect, gc.collect"
    metrics = play(steps, name).metrics
    assert (metrics["gc.allocated_bytes"], metrics["gc.mark_cons"]) == (5 * 24, 6 / 5)


def test_survival_rate_and_remembered_set():
    steps = new("a", "b") + "gc.collect, " + new("a.f", "a.g", "b.f", "b.f") + "gc.collect: minor"
    metrics = play(steps, "generational").metrics
    assert (metrics["gc.survival_rate"], metrics["gc.remembered_peak"]) == (3 / 4, 2)


def test_the_world_is_stopped_on_every_core_during_a_pause():
    document = scenario(chain(200) + "gc.collect, {let: {G: 1}}, join: other", "mark_sweep")
    spin = [{"repeat": {"while": "not G", "do": [{"print": "{now}"}, {"compute": 100}]}}]
    document["processes"]["app"]["threads"]["other"] = {"steps": spin}
    result = run(document, set={"cpu.cores": 3, "cpu.quantum": 10}).assert_ok()
    (pause,) = result.of("gc.pause")
    inside = range(pause["start"] + 200, pause["start"] + pause["cycles"] - 200)
    assert len(inside) > 5000
    assert not [time for time in map(int, result.output) if time in inside]


@pytest.mark.once
@pytest.mark.parametrize(
    ("cores", "allocator", "n"), [(1, "rheap", 350), (2, "rheap", 900), (2, "buddy", 350)]
)
def test_a_small_heap_never_fills_in_mid_cycle(cores, allocator, n):
    """The cells are a fifth or more larger than the objects, and nothing slows the program."""
    steps = chain(100) + f"{{repeat: {{times: {n}, do: [new: N]}}}}"

    def pauses(mode):
        collector = {"name": "mark_sweep", "mode": mode, "slice": 20}
        document = scenario(steps, collector, max="12KiB", allocator=allocator)
        return list(emu.run(document, {"cpu": {"cores": cores}}).events("gc.pause"))

    whole = min(pause["cycles"] for pause in pauses("stop_the_world"))
    for mode in MODES[1:]:
        found = pauses(mode)
        assert not {"out of room", "full"} & {pause["kind"] for pause in found}, mode
        assert max(pause["cycles"] for pause in found) < whole / 2, mode


def test_marking_ends_when_a_barrier_shades_for_a_leader_that_has_run_out_of_work():
    collector = {"name": "mark_sweep", "mode": "concurrent", "workers": 2}
    document = scenario("join: w", collector, max="40KiB")
    document["classes"] = {"N": {"size": 40, "refs": ["f", "g"]}}
    steps = f"[{chain(120)} {{repeat: {{times: 200, do: [{new('p')}]}}}}]".replace("null", "0")
    threads = document["processes"]["app"]["threads"]
    threads["w"] = {"count": 3, "steps": plain_yaml(steps)}
    assert emu.run(document, set={"limits.time": 1_000_000}).ok


def test_parallel_workers_share_the_work():
    result = emu.run("parallel_marking", case="4 workers", params={"depth": 8})
    (end,) = result.events("gc.end")
    assert sum(end["work"]) == 511
    assert min(end["work"]) > 511 // 8


@pytest.mark.parametrize(
    ("name", "option", "value", "metric", "rises"),
    [
        ("mark_sweep", "initial", 2000, "gc.collections", False),
        ("mark_sweep", "growth", 8, "gc.collections", False),
        ("mark_sweep", "trace_cycles", 99, "cycles.gc", True),
        ("mark_sweep", "sweep_cycles", 99, "cycles.gc", True),
        ("mark_sweep", "barrier_cycles", 99, "cycles.gc", True),
        ("mark_sweep", "steal_cycles", 999, "cycles.gc", True),
        ("mark_sweep", "slice", 7, "gc.pauses", True),
        ("generational", "nursery", 2048, "gc.minor_collections", True),
        ("refcount", "count_cycles", 99, "cycles.gc", True),
    ],
)
def test_each_option_has_its_effect(name, option, value, metric, rises):
    collector = {"name": name, "initial": 1000}
    if name == "mark_sweep":
        collector |= {"mode": "incremental", "workers": 2, "slice": 20}
    before, after = (
        emu.run(
            scenario(chain(300), collector | change), {"cpu": {"cores": 2, "quantum": 10}}
        ).metrics[metric]
        for change in ({}, {option: value})
    )
    assert after > before if rises else after < before


@pytest.mark.parametrize(
    ("collector", "message"),
    [
        ({"name": "copying", "mode": "concurrent"}, "only while the program is stopped"),
        ({"name": "mark_compact", "mode": "incremental"}, "use mark_sweep for mode incremental"),
        ({"name": "refcount", "workers": 2}, "refcount never traces from the roots"),
        ({"name": "mark_sweep", "barrier": "yuasa"}, "the program never runs while"),
        ({"name": "generational", "barrier": "baker"}, "the program never runs while"),
        ({"name": "copying", "atomic_forwarding": False}, "nobody to race with"),
        ({"name": "mark_sweep", "cycles": True}, "unknown option of mark_sweep 'cycles'"),
    ],
)
def test_a_senseless_combination_is_refused_with_the_reason(collector, message):
    assert message in refusal(scenario("gc.collect", collector))


def test_a_collector_raises_the_default_maximum():
    steps = "{alloc: {size: 2MiB, as: p, status: e}}, print: '{e}', free: p"
    assert [play(steps, name).output for name in ("none", "copying")] == [["-4"], ["0"]]


PLUGIN = '''
from emu.gc.sweeper import Sweeper
from emu.gc.tracing import TracingCollector


class Mine(TracingCollector):
    """Marks recursively, by itself. It forgets the second field, so it has a bug."""

    def __init__(self, process, name, gc_heap, **options):
        super().__init__(process, name, gc_heap, **options)
        self.sweeper = Sweeper(self, self.crew, gc_heap.config.max, 1)

    def place(self, task, obj):
        return self.sweeper.place(task.backlog, obj)

    def trace(self, full):
        self.begin_collection("full")
        for obj in self.roots.all():
            while obj != 0:
                obj.reached_in = self.number
                obj = obj.slots[0]
        self.audit(self.sweeper.objects)
        self.sweeper.begin()
        yield from self.sweeper.sweep()
        self.end_collection("full", [])
'''


def test_a_users_collector_runs_and_its_mistakes_are_found():
    Path("mine.py").write_text(PLUGIN)
    steps = new("junk", "a", "a.f", "a.g") + "{let: {junk: null}}, gc.collect"
    result = run(scenario(steps, "mine"), plugins=[Path("mine.py")])
    assert (result.metrics["gc.freed_objects"], result.metrics["gc.lost_objects"]) == (2, 1)
    assert result.metrics["heap.peak_size"] >= result.metrics["heap.peak_payload"] == 4 * 24


@pytest.mark.skipif(not is_compiled(), reason="too slow uncompiled")
def test_the_published_counts_of_binary_trees():
    result = emu.run("binary_trees", params={"depth": 10}, set={"heap.track_accesses": False})
    checks = [int(line.split()[-1]) for line in result.output]
    assert checks == [4095, 31744, 32512, 32704, 32752, 2047]
    assert result.metrics["heap.allocs"] == sum(checks)


@pytest.mark.once
def test_gcbench_makes_its_trees_and_puts_young_objects_in_old_ones():
    result = emu.run("gcbench", params={"depth": 8}, set={"heap.track_accesses": False})
    assert [int(line.split()[0]) for line in result.output] == [132, 32, 8, 27046]
    assert result.metrics["heap.allocs"] == 27046 + 1
    assert emu.run("gcbench").metrics["gc.remembered_peak"] > 0


@pytest.mark.once
def test_pauses_by_mode_shows_what_short_pauses_cost():
    modes = {name: each.metrics for name, each in emu.run("pauses_by_mode").cases.items()}
    assert {metrics["gc.collections"] for metrics in modes.values()} == {1}
    totals = [modes[n]["cycles.total"] for n in ("concurrent", "stop_the_world", "incremental")]
    assert totals == sorted(totals)


def test_a_cycle_that_refcount_leaks_is_named_and_what_it_holds_is_lost_with_it():
    steps = [{"new": {"class": "Node", "as": name}} for name in ("a", "a.next")]
    steps += [{"let": {"a.next.next": "a"}}, {"let": {"a": 0}}, {"compute": 1}]
    scenario = one_thread(steps) | {"classes": {"Node": {"refs": ["next"]}}}
    first, second = run(scenario, set={"heap.collector": "refcount"}).findings
    assert (first["loss"], second["loss"]) == ("cycle", "with_holder")
    assert first["lost_line"] == second["lost_line"] > second["line"]


def test_a_long_cascade_makes_the_same_accesses_when_they_are_deferred(monkeypatch):
    if is_compiled():
        pytest.skip("its threshold cannot be changed")
    chain = """
        config: {heap: {collector: refcount}}
        classes: {Node: {refs: [next]}}
        steps:
          - let: {head: null}
          - repeat: {times: 600, do: [{new: {class: Node, as: n}}, {let: {n.next: head, head: n}}]}
          - let: {n: null, head: null}
    """
    at_once = run(chain)
    monkeypatch.setattr("emu.gc.collectors.refcount._MANY", 10)
    monkeypatch.setattr(DeferredAccesses, "close", lambda self: made.append(self.position))
    made = []
    assert run(chain).events == at_once.events
    assert made[0] > BATCH


def test_objects_made_in_one_loop_each_have_their_own_story():
    result = run("""\
        config: {heap: {collector: refcount}}
        classes: {Node: {refs: [next]}}
        steps:
          - let: {a: null, b: null}
          - repeat: {times: 2, do: [{let: {a: b}}, {new: {class: Node, as: b}}, {let: {b.next: b}}]}
          - let: {b: null}
          - let: {a: null}
    """)
    assert [(each["loss"], each["lost_line"]) for each in result.findings] == [
        ("cycle", 7),
        ("cycle", 6),
    ]
