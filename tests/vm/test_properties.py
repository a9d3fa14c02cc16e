"""What must hold for every policy, on random loads."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Run, one_thread, plan_of, run
from vm_audit import audit

import emu
from emu.base.events import Subscription
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.runs.machine import Machine

# Options that come into play within a short run.
OPTIONS = {
    "aging": {"interval": 37},
    "two_handed_clock": {"interval": 37, "sweep": 2},
    "wsclock": {"window": 5},
}
POLICIES = {name: {"name": name, **OPTIONS.get(name, {})} for name in modules_in("emu.vm.policies")}
ONLINE = [name for name in POLICIES if name != "opt"]
EXAMPLES = 25 if is_compiled() else 6
strings = st.lists(st.integers(0, 8), min_size=10, max_size=80)


def faults(pages, policy, frames):
    scenario = one_thread([{"replay": {"pages": pages}}], "flat")
    paging = {"policy": POLICIES[policy], "frames": frames}
    return emu.run(scenario, {"paging": paging}).metrics["paging.faults"]


@settings(max_examples=EXAMPLES)
@given(strings, st.integers(1, 6))
def test_opt_never_faults_more_than_another_policy(pages, frames):
    best = faults(pages, "opt", frames)
    assert len(set(pages)) <= best <= min(faults(pages, policy, frames) for policy in ONLINE)


@settings(max_examples=EXAMPLES)
@given(strings)
def test_more_frames_never_hurt_lru(pages):
    counts = [faults(pages, "lru", frames) for frames in range(1, 10)]
    assert counts == sorted(counts, reverse=True)
    assert counts[-1] == len(set(pages))


def random_machine(rng, policy, frames):
    def tlb(entries):
        ways, policies = rng.choice([1, 2, "full"]), ["lru", "lru", "fifo", "random", "round_robin"]
        return {"entries": entries, "ways": ways, "policy": rng.choice(policies)}

    mmu = {"page_size": 256, "levels": 3, "tlb": tlb(8), "asids": rng.choice([0, 256])}
    mmu |= {"l2_tlb": rng.choice([tlb(16), "none"]), "walk_cache": rng.choice([2, "none"])}
    paging = {"policy": POLICIES[policy], "frames": frames, "bandwidth": "1TiB"}
    paging |= {"fault_cycles": 20, "read_time": 300, "write_time": 500}
    return {"mmu": mmu, "paging": paging, "kernel": {"timeslice": 900, "switch_cycles": 9}}


def checker(rng, words, opens):
    """Steps that write some of a chunk's words at random, and assert what they read back."""
    steps, held = [{"chunk.open": {"name": "shared", "as": "c"}}] * opens, {}
    for _ in range(30):
        word = rng.choice(words)
        at = f"c.base + {word * 4 + 2}"  # some lie across two pages
        if word in held and rng.random() < 0.6:
            steps += [{"read": {"at": at, "as": "x"}}, {"assert": f"x == {held[word]}"}]
        else:
            held[word] = rng.getrandbits(32)
            steps.append({"write": {"at": at, "value": held[word]}})
    return steps


@pytest.mark.parametrize("policy", ONLINE)
@pytest.mark.parametrize("cores", [1, 2])
def test_threads_read_back_what_they_wrote_under_heavy_paging(policy, cores):
    rng = random.Random(f"{policy}{cores}")
    words = rng.sample(range(31, 1000, 16), 60)
    create = {"name": "shared", "size": 4096, "global_entries": rng.random() < 0.5, "as": "c"}
    owner = {"steps": [{"chunk.create": create}, {"spawn": "p"}, {"spawn": "q"}]}
    owner["steps"] += [*checker(rng, words[:12], False), {"join": "p"}, {"join": "q"}]
    processes = {"owner": {"threads": {"main": owner}}}
    for name, own in (("p", words[12:36]), ("q", words[36:])):
        main = {"steps": [*checker(rng, own[:12], True), {"join": "other"}]}
        processes[name] = {
            "threads": {"main": main, "other": {"steps": checker(rng, own[12:], True)}}
        }
    config = random_machine(rng, policy, rng.randint(1, 5)) | {"cpu": {"cores": cores}}
    plan = plan_of({"processes": processes}, config=config)
    result = Run(plan).assert_ok()
    assert result.metrics["paging.writebacks"] > 30
    assert result.kernel.vm.usage.bytes == result.kernel.vm.pager.swap.n_held == 0
    if cores == 1:
        assert Run(plan, runs_ahead=False).events == result.events
    machine = Machine(plan, [Subscription(lambda _: audit(machine.kernel.vm), ["access"])])
    machine.run()


@pytest.mark.parametrize("policy", POLICIES)
def test_the_shortcuts_of_an_unlogged_run_change_nothing(policy, tmp_path):
    """Runs of hits are taken together only while no one wants `access` events."""
    rng, lines = random.Random(policy), []
    for _ in range(30):
        pages = rng.sample(range(14), rng.choice([2, 3, 4, 12]))
        for _ in range(rng.randrange(150)):
            address = rng.choice(pages) * 256 + rng.randrange(254)
            lines.append(f"{rng.choice('IILLLLS')} {address:x},4\n")
    (tmp_path / "t").write_text("".join(lines))
    config = random_machine(rng, policy, 9)
    config["mmu"]["itlb"] = rng.choice(["none", {"entries": 4, "hit_cycles": 3}])
    scenario = one_thread([{"replay": "t"}], "flat")
    logged, events = run(scenario, config=config), []
    Machine(logged.plan, [Subscription(events.append, ["page.*", "*tlb.*"])]).run()
    assert events == [
        e for e in logged.events if e["event"].startswith("page.") or "tlb." in e["event"]
    ]
    assert logged.metrics["paging.evictions"] > 10
