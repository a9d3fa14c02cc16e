from pathlib import Path

import pytest

DEARER_WALK = ["-c", "mmu.walk_cycles=30", "-c", "mmu.walk_cycles=40"]


def test_the_difference_is_split_by_part(cli, cli_json, paging):
    document = cli_json("compare", paging, *DEARER_WALK)
    assert document["runs"] == ["30", "40"]
    assert document["config"] == {"mmu.walk_cycles": [30, 40]}
    # The first walk stops at the empty root, and the other three read two entries.
    assert document["cycle_parts"] == {"walk": [0, 70]}
    assert document["deltas"]["cycles.total"] == [0, 70]
    assert document["ratios"]["cycles.walk"] == [1, 40 / 30]
    assert document["warnings"] == document["ties"] == []
    text = cli("compare", "logs/paging-1", "logs/paging-2").stdout
    assert "+70" in text
    assert "1.33x" in text
    assert "memory.peak_bytes" in text


def test_each_config_is_a_column_however_many(cli, cli_json):
    names = ["arm926", "arm1176", "cortex_a8", "x86_64"]
    options = ["-p", "shots=1", "--log", "off", *(word for name in names for word in ("-c", name))]
    document = cli_json("compare", "tour", *options)
    assert document["runs"] == names
    for column in range(4):
        by_part = sum(row[column] for row in document["cycle_parts"].values())
        assert by_part == document["deltas"]["cycles.total"][column]
    text = cli("compare", *(f"tour-{n}" for n in range(1, 5))).stdout
    assert all(f"{cycles:,}" in text for cycles in document["metrics"]["cycles.total"])


@pytest.mark.parametrize(
    ("frames", "said"),
    [(8, "no page was evicted, so the policy had no effect"), (2, "faulted equally often (4")],
)
def test_a_tie_is_explained(cli, paging, frames, said):
    policies = ["-c", "paging.policy=lru", "-c", "paging.policy=fifo"]
    assert said in cli("compare", paging, *policies, "-s", f"paging.frames={frames}").stdout


def test_other_workloads_get_a_warning(cli, cli_json, paging, scenario):
    cli("run", paging, "-o", "a")
    Path("edited.yaml").write_text("# A note\n" + Path(paging).read_text().replace("lru", "fifo"))
    for number, (arguments, said) in enumerate(
        [
            ([paging, "-p", "hits=3"], "params (hits)"),
            ([paging, "--seed", "1"], "seeds"),
            ([scenario("compute: 1")], "scenarios"),
            ([paging, "-s", "paging.frames=3"], None),
            (["edited.yaml"], None),
        ]
    ):
        cli("run", *arguments, "-o", number)
        wanted = [f"the workloads differ: the runs have different {said}"] if said else []
        assert cli_json("compare", "a", number)["warnings"] == wanted
    assert "warning: the workloads differ" in cli("compare", "a", "0").stdout


def test_the_first_event_at_which_runs_part(cli, cli_json, paging):
    frames = ["-c", "paging.frames=2", "-c", "paging.frames=3", "-p", "hits=2100"]
    parting = cli_json("compare", paging, *frames, "--diverge")["divergence"]["3"]
    assert [(e["event"], e["line"]) for e in parting["events"]] == [
        ("page.evict", 15),
        ("access", 15),
    ]
    assert parting["same_before"] == parting["events"][0]["seq"] - 1
    assert "never part" in cli("compare", paging, *DEARER_WALK, "-e", "page.*").stdout
    assert "part after" in cli("compare", paging, *DEARER_WALK, "--diverge").stdout


def test_fail_if(cli, cli_json, paging):
    cli("compare", paging, *DEARER_WALK)  # 210 and 280 cycles of walk
    for condition, code in {
        "cycles.walk > +33%": 1,
        "cycles.walk > +34%": 0,
        "cycles.walk > +70": 0,
        "cycles.walk >= +70": 1,
        "cycles.walk < -1%": 0,
        "cycles.walk>1.3x": 1,
        "cycles.walk > 0.28ms": 0,
        "cycles.walk > 279us": 1,
        "memory.peak_bytes > 1MiB": 0,
        "tlb.flushes > +5%": 0,
        "cycles.walk > 5%": 2,
        "cycles.wakl > +5%": 2,
        "cycles.walk > 4KiB": 2,
        "cycles.walk": 2,
    }.items():
        assert cli("compare", "paging-1", "paging-2", "--fail-if", condition).returncode == code
    document = cli_json("compare", "paging-2", "paging-1", "--fail-if", "cycles.walk < -5%", code=1)
    assert not document["ok"]
    assert [(each["value"], each["limit"]) for each in document["tripped"]] == [(210, 266)]


def test_a_failed_expectation_is_shown_but_only_a_panic_fails(cli, scenario):
    name = scenario("alloc: {size: 8KiB, as: p}", "free: p", rest="expect: {output: [never]}")
    done = cli("compare", name, *DEARER_WALK)
    assert done.returncode == 0
    assert "expectation failed" in done.stdout
    done = cli("compare", name, "-c", "heap.max=1M", "-c", "heap.max=4K")
    assert done.returncode == 1
    assert "ended differently" in done.stdout


def test_one_run_is_nothing_to_compare(cli, paging):
    cli("run", paging)
    for subject in (paging, "latest", "logs/paging-1"):
        done = cli("compare", subject)
        assert done.returncode == 2
        assert "compare" in done.stderr


def test_rows_leave_out_options_that_follow_from_the_plugin(cli, paging):
    def shown(*more):
        columns = [f"paging.policy={name}" for name in ("lru", "fifo", "clock", *more)]
        return cli("compare", paging, *(word for each in columns for word in ("-c", each))).stdout

    assert "load_referenced" not in shown("random")
    assert "load_referenced" in shown("clock,paging.policy.load_referenced=false").splitlines()[1]


def test_an_option_that_cannot_change_stored_runs_is_refused(cli, paging):
    cli("run", paging)
    for option in (["-s", "mmu.levels=1"], ["--seed", 3], ["--only", "data"], ["--no-split"]):
        assert "cannot be changed" in cli("compare", "latest", "latest", *option).stderr
