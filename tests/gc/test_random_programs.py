"""Random programs, under every collector and mode, against a model with no collector at all.

Each thread changes a graph of its own, at random, and passes objects through a global. A model in
plain Python makes the same changes, so it knows what each `print` must show and what is garbage.
"""

import random

import pytest
from support import Run, plan_of, run

import emu
from emu.base.host import is_compiled
from emu.gc.tracing import MODES

INTERLEAVED = [mode for mode in MODES if mode != "stop_the_world"]
SMALL = {"initial": 600}
COLLECTORS = [
    {"name": "refcount"},
    {"name": "refcount", "cycles": True, **SMALL},
    *[
        {"name": name, "workers": n, **SMALL}
        for name in ("mark_sweep", "mark_compact", "copying")
        for n in (1, 3)
    ],
    *[{"name": "generational", "workers": n, "nursery": 400, **SMALL} for n in (1, 3)],
    *[
        {"name": "mark_sweep", "mode": mode, "workers": n, "slice": 2, **SMALL}
        for mode in INTERLEAVED
        for n in (1, 2)
    ],
]
BARRIERS = [
    {"name": "mark_sweep", "mode": mode, "barrier": barrier, "slice": 2, **SMALL}
    for mode in INTERLEAVED
    for barrier in ("dijkstra", "steele", "yuasa", "baker")
]
SEEDS = 4 if is_compiled() else 1
VARIABLES = ["a", "b", "c", "d"]


class Node:
    def __init__(self, number):
        self.number, self.f, self.g = number, None, None


class Program:
    def __init__(self, rng, name, n_steps):
        self.rng, self.name = rng, name
        self.held = dict.fromkeys([*VARIABLES, f"G_{name}"])
        self.steps = [{"let": dict.fromkeys(VARIABLES, "null")}]
        self.output = []
        for number in range(n_steps):
            self.add(number)

    def path(self, onward=0.7):
        """An expression, the model's holder and key for it, and its value."""
        text = self.rng.choice(list(self.held))
        holder, key = self.held, text
        while holder[key] is not None and self.rng.random() < onward:
            holder, key = vars(holder[key]), self.rng.choice("fg")
            text += f".{key}"
        return text, holder, key

    def add(self, number):
        choice = self.rng.random()
        text, holder, key = self.path(0.97 if choice < 0.65 else 0.7)
        if choice < 0.45:
            holder[key] = Node(number)
            self.steps.append({"call": {"procedure": "make", "args": [number], "as": text}})
        elif choice < 0.7:
            source, other, other_key = self.path()
            moved = other[other_key]
            owner, dot, field = source.rpartition(".")
            self.steps.append({"let": {"from": owner or 0, text: source}})
            holder[key] = moved
            # Moving a reference, where copying would not, is what hides an object.
            if dot and other is not holder and self.rng.random() < 0.8:
                other[other_key] = None
                self.steps.append({"let": {f"from.{field}": "null"}})
        elif choice < 0.73:
            holder[key] = None
            self.steps.append({"let": {text: "null"}})
        elif choice < 0.76:
            self.steps.append(self.rng.choice(["yield", {"compute": 3000}, "gc.collect"]))
        elif holder[key] is not None:
            self.output.append(f"{self.name} {holder[key].number}")
            self.steps.append({"print": f"{self.name} {{{text}.number}}"})


def reachable(roots):
    seen, pending = set(), list(roots)
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += [node.f, node.g]
    return len(seen)


def random_scenario(seed, collector):
    rng = random.Random(seed)
    programs = [Program(rng, f"t{i}", 90) for i in range(3)]
    threads = {program.name: {"steps": program.steps} for program in programs}
    threads["t1"]["heap"] = {"share": "main"}
    main = [
        *({"join": name} for name in threads),
        "gc.collect",
        "gc.collect",
        {"print": "{heap.count}"},
    ]
    make = [
        {"new": {"class": "Node", "as": "scrap"}},
        {"new": {"class": "Node", "as": "node"}},
        {"let": {"scrap.number": "number", "scrap.f": "node", "node.number": "scrap.number"}},
        {"return": "node"},
    ]
    process = {
        "globals": {f"G_{name}": "null" for name in threads},
        "threads": {"main": {"steps": main}, **threads},
    }
    scenario = {
        "config": {
            "cpu": {"cores": rng.choice([1, 1, 2, 4]), "quantum": rng.choice([20, 1000])},
            "kernel": {"timeslice": rng.choice([150, 2000]), "switch_cycles": 10},
            "heap": {"collector": collector, "max": "64KiB"},
        },
        "classes": {"Node": {"refs": ["f", "g"], "fields": ["number"]}},
        "procedures": {"make": {"args": ["number"], "steps": make}},
        "processes": {"app": process},
    }
    return scenario, programs


def title(collector):
    return "-".join(
        str(value) for key, value in collector.items() if key not in ("initial", "slice")
    )


@pytest.mark.parametrize("collector", COLLECTORS + BARRIERS, ids=title)
def test_nothing_reachable_is_lost_or_changed_and_no_garbage_stays(collector):
    for seed in range(SEEDS):
        scenario, programs = random_scenario(f"{seed}{collector}", collector)
        result = run(scenario).assert_ok()
        for program in programs:
            assert [
                line for line in result.output if line.startswith(program.name)
            ] == program.output
        assert {finding["kind"] for finding in result.findings} <= {"leak"}
        live = reachable(program.held[f"G_{program.name}"] for program in programs)
        assert int(result.output[-1]) == live + result.metrics["heap.leaked_cells"]
        if collector != {"name": "refcount"}:
            assert result.metrics["heap.leaked_cells"] == 0
            assert result.metrics["gc.collections"] > 2


@pytest.mark.once
@pytest.mark.parametrize("mode", INTERLEAVED)
def test_the_same_programs_do_lose_objects_with_no_barrier(mode):
    collector = {"name": "mark_sweep", "mode": mode, "barrier": "none", "slice": 2, **SMALL}
    collector |= {"allocate": "black"}
    runs = (emu.run(random_scenario(seed, collector)[0]) for seed in range(40))
    assert any(result.metrics["gc.lost_objects"] for result in runs)


@pytest.mark.once
@pytest.mark.parametrize("collector", COLLECTORS[::3], ids=title)
def test_running_ahead_changes_nothing(collector):
    paging = {
        "paging.policy": "clock",
        "paging.frames": 6,
        "paging.read_time": 50,
        "paging.write_time": 50,
    }
    settings = {
        "cpu.cores": 1,
        "mmu.page_size": 512,
        "paging.bandwidth": "1TiB",
        "paging.fault_cycles": 5,
    }
    plan = plan_of(random_scenario(1, collector)[0], set=settings | paging)
    assert Run(plan).assert_ok().events == Run(plan, runs_ahead=False).events


@pytest.mark.once
@pytest.mark.parametrize("collector", COLLECTORS[::2], ids=title)
def test_escape_analysis_never_changes_the_output(collector):
    scenario, programs = random_scenario(title(collector), collector)
    result = run(scenario, set={"heap.escape_analysis": True}).assert_ok()
    for program in programs:
        assert [line for line in result.output if line.startswith(program.name)] == program.output
    assert result.metrics["gc.stack_objects"] > 0
    assert {finding["kind"] for finding in result.findings} <= {"leak"}
