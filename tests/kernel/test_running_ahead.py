"""Running ahead to the horizon must equal, event for event, yielding at every boundary."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support import Run, plan_of, run

small = st.integers(0, 120)
page = st.integers(0, 7)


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
        "cpu": {"step_cycles": draw(st.integers(0, 2))},
        "memory": {"copy_bytes_per_cycle": 256},
        "mmu": {"page_size": 256, "asids": draw(st.sampled_from([0, 256])), "tlb": tlb},
        "paging": paging,
        "kernel": {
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
    return {"config": config, "procedures": {"nothing": {}}, "processes": named}


@settings(max_examples=120)
@given(scenarios())
def test_forcing_the_horizon_to_zero_changes_nothing(scenario):
    plan = plan_of(scenario)
    ahead, stepwise = Run(plan).assert_ok(), Run(plan, runs_ahead=False)
    assert ahead.events == stepwise.events
    assert ahead.summary == stepwise.summary


@settings(max_examples=60)
@given(scenarios(), st.integers(1, 3), st.sampled_from([1, 50, 1000]))
def test_everything_comes_back_on_any_number_of_cores(scenario, cores, quantum):
    keys = {"cpu.cores": cores, "cpu.quantum": quantum}
    run(scenario, set=keys).assert_ok().assert_all_is_given_back()
