"""Random programs over every kernel service, short of RAM and kernel heap, must leak nothing."""

import random
from collections import Counter

import pytest
from support import Run, plan_of
from vm_audit import audit

from emu.base.clock import PARTS
from emu.base.events import Subscription
from emu.runs.machine import Machine

PROCESSES = ["p0", "p1", "p2"]
HELPERS = ["t1", "t2", "t3"]
CHUNKS = ["c0", "c1", "c2"]
SWAP = {"write_time": 400, "bandwidth": "1TiB", "fault_cycles": 20}


class Program:
    """Each process writes only its own mark, and only in its private memory."""

    def __init__(self, seed, cores):
        self.rng = random.Random(seed)
        self.cores = cores

    def scenario(self):
        rng = self.rng
        model = rng.choice([{"name": "moving", "cache_flush_cycles": 90}, "multiple", "flexible"])
        config = {
            "cpu": {"cores": self.cores, "quantum": rng.choice([1, 1000])},
            "memory": {"ram": rng.choice(["256KiB", "4MiB"]), "copy_bytes_per_cycle": 512},
            "mmu": {"asids": rng.choice([0, 3, 256]), "tlb": {"entries": 8, "ways": 2}},
            "paging": rng.choice([{}, {"policy": "clock", "frames": 6, "read_time": 300} | SWAP]),
            "kernel": {
                "memory_model": model,
                "heap_max": rng.choice(["12KiB", "16KiB", "1MiB"]),
                "timeslice": rng.choice([150, 5000]),
                "jitter": rng.choice([0, 100]),
                "tick": 700,
            },
        }
        processes = {name: self.process(mark) for mark, name in enumerate(PROCESSES, 0xA0)}
        # It ends whatever is still waiting.
        steps = [{"sleep": "5s"}, *({"kill": {"process": p, "status": "e"}} for p in PROCESSES)]
        processes = {"last": {"layout": "flat", "threads": {"main": {"steps": steps}}}} | processes
        return {"config": config, "semaphores": {"s": 1}, "mutexes": ["m", "n"]} | {
            "processes": processes
        }

    def process(self, mark):
        threads = {}
        for name in ["main", *HELPERS]:
            steps = [step for _ in range(self.rng.randint(3, 14)) for step in self.steps(mark)]
            threads[name] = {"priority": self.rng.randint(11, 13), "steps": steps}
            if name != "main":
                threads[name]["start"] = self.rng.choice([0, 0, 2000, "manual"])
                if self.rng.random() < 0.5:
                    threads[name]["heap"] = {"share": "main" if name == "t3" else "t3"}
        threads["main"]["steps"].append({"sleep": "1s"})
        variables = dict.fromkeys([*CHUNKS, "shared", "session"], 0)
        return {"data": "8KiB", "code": "4KiB", "globals": variables, "threads": threads}

    def steps(self, mark):
        rng = self.rng
        chunk, helper, mutex = rng.choice(CHUNKS), rng.choice(HELPERS), rng.choice("mn")
        size, offset = rng.randint(1, 6) * 4096, rng.randint(0, 8) * 4096
        shape = rng.choice(["normal", "double_ended", "disconnected"])
        owner, name = rng.choice(["process", "process", "thread"]), rng.choice(["a", "b"])
        anywhere = rng.randint(4, 9) * (1 << 20) + rng.choice([0x100, 0x2100, 0x4100])
        buffer = {"at": "data.base + 4096", "size": 64}

        def do(step, **arguments):
            return {step: {**arguments, "status": "e"}}

        def given(variable, *steps):
            return {"if": {"cond": variable, "then": list(steps)}}

        def private(address):
            return [
                {"read": {"at": address, "size": 1, "as": "x"}},
                {"assert": f"x < 0xA0 or x > 0xA2 or x == {mark}"},
                {"write": {"at": address, "size": 1, "value": mark}},
            ]

        made = {"size": size, "max": "64KiB", "kind": shape, "owner": owner, "as": chunk}
        return rng.choice(
            [
                [do("chunk.create", **made), given(chunk, *private(f"{chunk}.base"))],
                [do("chunk.create", **made, reserve=4096)],
                [do("chunk.create", size=size, max="1MiB", name=name, **{"as": "shared"})],
                [do("chunk.open", name=name, owner=owner, **{"as": "shared"})],
                [do("chunk.find", **{"as": "shared"})],
                [given("shared and shared.size", {"write": {"at": "shared.base", "value": 1}})],
                [given("shared", do("chunk.adjust", chunk="shared", size=offset))],
                [given(chunk, do("chunk.adjust", chunk=chunk, size=offset))],
                [given(chunk, do("chunk.adjust", chunk=chunk, bottom=offset, top=offset + size))],
                [given(chunk, do("chunk.commit", chunk=chunk, offset=offset, size=size))],
                [given(chunk, do("chunk.decommit", chunk=chunk, offset=offset, size=size))],
                [given(chunk, do("chunk.allocate", chunk=chunk, size=size))],
                [given(chunk, do("chunk.protect", chunk=chunk, access=rng.choice(["r", "rw"])))],
                [{"close": rng.choice([chunk, "shared", "session"])}],
                private("data.base + 256") + private("stack.base"),
                private(anywhere) if rng.random() < 0.3 else ["yield"],
                [do("alloc", size=size, **{"as": "p"}), {"compute": 50}, {"free": "p"}],
                [do("heap.create", max="64KiB", **{"as": "h"}), given("h", {"heap.switch": "h"})],
                [do("spawn", thread=helper, heap=rng.choice(["own", "parent"]))],
                [do("spawn", thread=helper, **{"as": "t"})],
                [do("kill", thread=helper)],
                [do("suspend", thread=helper), {"sleep": 300}, do("resume", thread=helper)],
                [do("priority", priority=rng.randint(10, 14), thread=helper)],
                [{"lock": mutex}, {"sleep": rng.randint(0, 900)}, {"unlock": mutex}],
                [{"lock": mutex}],
                [do("wait", semaphore="s", timeout=2000)],
                [{"signal": "s"}],
                [do("semaphore.create", name=name), do("mutex.create", owner=owner)],
                [{"after": rng.randint(0, 900)}, {"compute": rng.randint(0, 900)}],
                [
                    do("timer.create", **{"as": "t"}),
                    given("t", do("timer.after", timer="t", time=9)),
                ],
                [
                    do("server.create", name=name, sharable=True, **{"as": "v"}),
                    given(
                        "v",
                        {"receive": {"server": "v", "as": "got"}},
                        do("message.write", message="got", **buffer),
                        {"complete": "got"},
                    ),
                ],
                [
                    do("connect", server=name, share=True, slots=2, **{"as": "session"}),
                    given(
                        "session",
                        do("send", session="session", args=[buffer], **{"async": size > 12288}),
                    ),
                ],
            ]
        )


def assert_nothing_is_left(run):
    kernel = run.kernel
    run.assert_all_is_given_back()
    assert not [each for each in run.summary["problems"] if "ASSERT" in each["message"]]
    assert all(cell.free for cell in kernel.objects.heap.allocator.cells())
    assert (kernel.objects.names.objects, kernel.memory.addresses.reserved.size) == ({}, 0)


def assert_switches_account_for_cycles(run):
    on_a_core = Counter()
    for switch in run.of("sched.switch"):
        on_a_core[switch["from"]] += switch["cycle"]
        on_a_core[switch["to"]] -= switch["cycle"]
    for name, thread in run.summary["threads"].items():
        if thread["started"] and not name.startswith("kernel/"):
            assert on_a_core[name] == sum(thread["metrics"][f"cycles.{p}"] for p in PARTS), name


def assert_isolated_at_every_switch(plan):
    def check(event):
        vm = machine.kernel.vm
        audit(vm)
        for space in vm.spaces.values():
            for region in space.regions:
                private = "/" in region.name  # only a global chunk is not named for a process
                assert not private or region.name.startswith(f"chunk {space.name}/")
                assert not private or list(region.backing.regions) == [region]

    machine = Machine(plan, [Subscription(check, ["sched.switch"])])
    machine.run()


@pytest.mark.parametrize("seed", range(16))
def test_one_core(seed):
    plan = plan_of(Program(seed, 1).scenario(), seed=seed)
    ahead = Run(plan)
    assert_nothing_is_left(ahead)
    assert ahead.events == Run(plan, runs_ahead=False).events
    assert_isolated_at_every_switch(plan)


@pytest.mark.parametrize("seed", range(16, 28))
def test_several_cores(seed):
    plan = plan_of(Program(seed, 2 + seed % 3).scenario(), seed=seed)
    run = Run(plan)
    assert_nothing_is_left(run)
    assert_switches_account_for_cycles(run)
    assert_isolated_at_every_switch(plan)
