"""Running ahead, pausing and idle events must all leave the lockstep run, event for event."""

from itertools import count, cycle

from hypothesis import given, settings
from hypothesis import strategies as st
from support import Run, plan_of, run

from emu.base.events import Subscription
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.runs.machine import Machine

small = st.integers(0, 120)
page = st.integers(0, 7)
SCHEDULERS = [*modules_in("emu.kernel.schedulers"), {"name": "mlfq", "boost": 150}]
LOCK, UNLOCK = {"lock": "m"}, {"unlock": "m"}


def one(name, argument):
    return st.fixed_dictionaries({name: argument})


def steps(base, heap):
    address = st.builds(
        lambda p, o: f"{base} + {p} * 256 + {o}", page, st.sampled_from([0, 8, 254])
    )
    touch = st.fixed_dictionaries(
        {
            "at": st.just(base),
            "span": st.just(2048),
            "stride": st.sampled_from([16, 256]),
            "count": st.integers(1, 40),
            "pattern": st.sampled_from(["sequential", "uniform"]),
            "writes": st.sampled_from([0, 0.5]),
        }
    )
    simple = [
        one("compute", small),
        one("sleep", small),
        one("priority", st.integers(11, 13)),
        st.just("yield"),
        one("read", address),
        one("write", st.fixed_dictionaries({"at": address, "value": small})),
        one("touch", touch),
        st.just({"print": "{now}"}),
        st.just({"let": {"total": "total + 1"}}),
        st.just({"print": "{total}"}),
        st.builds(lambda n: {"if": {"cond": 1, "then": [LOCK, {"compute": n}, UNLOCK]}}, small),
        st.just({"signal": "tokens"}),
        one(
            "wait",
            st.fixed_dictionaries(
                {
                    "semaphore": st.just("tokens"),
                    "timeout": st.integers(1, 120),
                    "status": st.just("e"),
                }
            ),
        ),
    ]
    if heap:
        alloc = st.fixed_dictionaries({"size": st.integers(0, 900), "as": st.just("p")})
        cell = st.builds(lambda a: [{"alloc": a}, {"free": "p"}], alloc)
        simple += [
            one("alloc", alloc),
            one("repeat", st.fixed_dictionaries({"times": page, "do": cell})),
        ]
        simple += [st.just({"call": "nothing"})]
    return st.lists(st.one_of(simple), max_size=10)


@st.composite
def processes(draw):
    flat = draw(st.booleans())
    threads = {}
    for index in range(draw(st.integers(1, 3))):
        thread = {"priority": draw(st.integers(11, 13))}
        thread["steps"] = draw(steps("0" if flat else "data.base", not flat))
        if index:
            thread["start"] = draw(small)
            if not flat and draw(st.booleans()):
                thread["heap"] = {"share": "t0"}
        threads[f"t{index}"] = thread
    if draw(st.booleans()):
        threads["t0"]["steps"] += [{"join": name} for name in list(threads)[1:]]
    memory = {"layout": "flat"} if flat else {"data": "4KiB"}
    return {**memory, "globals": {"total": 0}, "start": draw(small), "threads": threads}


@st.composite
def scenarios(draw):
    tlb = {
        "entries": 4,
        "ways": 2,
        "policy": draw(st.sampled_from(["lru", "random", "round_robin"])),
    }
    paging = {"fault_cycles": 7, "read_time": 90, "write_time": 150, "bandwidth": "1TiB"}
    if draw(st.booleans()):
        policy = draw(st.sampled_from(["lru", "fifo", "clock"]))
        paging |= {"policy": policy, "frames": draw(st.integers(1, 8))}
    config = {
        "cpu": {
            "cores": draw(st.integers(1, 4)),
            "quantum": draw(st.sampled_from([1, 1, 1, 7, 1000])),
            "step_cycles": draw(st.integers(0, 2)),
        },
        "memory": {"copy_bytes_per_cycle": 256},
        "mmu": {"page_size": 256, "asids": draw(st.sampled_from([0, 256])), "tlb": tlb},
        "paging": paging,
        "kernel": {
            "scheduler": draw(st.just("symbian") | st.sampled_from(SCHEDULERS)),
            "timeslice": draw(st.integers(1, 200)),
            "switch_cycles": draw(st.integers(0, 9)),
            "jitter": draw(st.sampled_from([0, 0, 1, 30])),
            "call_cycles": 2,
            "request_cycles": 5,
        },
        "heap": {"min": 512, "grow_by": 256},
    }
    listed = draw(st.lists(processes(), min_size=1, max_size=3))
    named = {f"p{index}": process for index, process in enumerate(listed)}
    shared = {"mutexes": ["m"], "semaphores": {"tokens": 0}, "procedures": {"nothing": {}}}
    return {"config": config, **shared, "processes": named}


@settings(max_examples=120 if is_compiled() else 25)
@given(scenarios())
def test_a_run_equals_the_lockstep_run_and_gives_everything_back(scenario):
    plan = plan_of(scenario)
    ahead, lockstep = Run(plan).assert_ok(), Run(plan, runs_ahead=False)
    assert ahead.events == lockstep.events
    assert ahead.summary == lockstep.summary
    ahead.assert_all_is_given_back()


def disturbed(plan, gaps):
    """The events and summary of a run that is paused at cycles and from a sink, and that has idle
    timers and an endless SimPy process.
    """
    events, n_pauses = [], count()

    def sink(event):
        events.append(event)
        if event["seq"] % (gaps[0] % 5 + 1) == 0:
            simulation.pause()

    def idler():
        for gap in cycle(gaps):
            yield simulation.env.timeout(gap + 0.5)

    def boot_and_pause(images):
        boot(images)
        simulation.env.process(idler())
        for gap in cycle(gaps):
            simulation.pause_at(int(simulation.env.now) + gap)
            if not simulation.advance():
                return
            next(n_pauses)
            kernel.scheduler.at(int(simulation.env.now) + gap // 2, list, keeps_alive=False)

    machine = Machine(plan, [Subscription(sink, ["*"])])
    kernel = machine.kernel
    simulation, boot, kernel.boot = kernel.simulation, kernel.boot, boot_and_pause
    summary = machine.run()
    assert next(n_pauses) > 0
    return events, summary


@settings(max_examples=60 if is_compiled() else 15)
@given(scenarios(), st.lists(st.integers(5, 200), min_size=1, max_size=4))
def test_pauses_and_idle_events_change_nothing(scenario, gaps):
    calm = run(scenario)
    events, summary = disturbed(calm.plan, gaps)
    assert events == calm.events
    assert summary == calm.summary
