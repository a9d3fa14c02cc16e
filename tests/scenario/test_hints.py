"""The mistakes of someone who knows Python or C, and what each is told."""

from pathlib import Path

import pytest
from support import refusal, run

from emu.base.errors import unknown

HEAD = "procedures: {f: {args: [n], steps: []}}\nsteps:\n  - let: {x: 1, p: 0}\n  - "
FOR = "write `for: {name: i, from: 0, to: n, do: [...]}`"


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ("int y = 5;", "write `let: {y: 5}`"),
        ("x++", "write `let: {x: x + 1}`"),
        ("x *= x + 2", "write `let: {x: x * (x + 2)}`"),
        ("p[0] = max(x, 1)", 'write `let: {"p[0]": "max(x, 1)"}`'),
        ("let: x = 5", "write `let: {x: 5}`"),
        ("let: {x += 1}", "write `let: {x: x + 1}`"),
        ("f(3);", "write `call: f(3)`"),
        ("let: {x: f}", "write f(...)"),
        ("free(p)", "as in `free: ...`"),
        ("malloc: 64", "`alloc: {size: 64, as: p}`"),
        ("let: {p: malloc(64)}", "`alloc: {size: 64, as: p}`"),
        ("for i in range(10):", FOR),
        ("for: i in range(10)", FOR),
        ("for: {name: i, in: range(3), do: []}", FOR),
        ("for: {name: i, to: 3, step: 2, do: []}", "did you mean 'by'?"),
        ("while: {cond: x, body: []}", "did you mean 'do'?"),
        ("if: {cond: x, do: []}", "did you mean 'then'?"),
        ("else: []", "it goes inside its `if`"),
        ("if: {cond: p == None, then: []}", "write null"),
        ("if: {cond: !x, then: []}", "write 'not x'"),
        ("let: {x: p->next}", "write '.' instead of '->'"),
        ("let: {x: 1 if p else 2}", "use an `if` step"),
        ("read: {address: p}", "did you mean 'at'?"),
        ("// note", "a comment starts with #"),
        ("banana: 1", "unknown step 'banana'; `emu list steps` shows them all"),
    ],
)
def test_a_step(step, advice):
    assert advice in refusal(HEAD + step)


@pytest.mark.parametrize(
    ("scenario", "advice"),
    [
        ("- print: hi", "write `steps:` above it"),
        ("print: hi", "goes in a list under `steps`"),
        ("mmu: {}\nsteps: []", "it goes under `config`"),
        ("procedures: {f: {params: [a]}}\nsteps: []", "write `args`"),
        ("processes: {app: {steps: []}}", "they go in a thread"),
        ("steps: []\nprocesses: {}", "2:1: `processes` cannot stand beside `steps`"),
        ("layout: flat\nprocesses: {}", "1:1: `layout` goes with top-level `steps`"),
    ],
)
def test_a_file(scenario, advice):
    assert advice in refusal(scenario)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("while", "write"), ("worst", "first"), ("lifo", "fifo"), ("mru", "lru"), ("else", "close")],
)
def test_another_word_is_no_slip(written, meant):
    assert "did you mean" not in unknown("value", written, [meant])


@pytest.mark.parametrize(
    ("written", "meant"),
    [("rlu", "lru"), ("optimal", "opt"), ("misses", "tlb.misses"), ("vompute", "compute")],
)
def test_a_slip(written, meant):
    assert f"did you mean '{meant}'" in unknown("value", written, [meant, "other"])


@pytest.mark.parametrize(
    ("scenario", "is_told"),
    [
        ("steps: [read: 0x1234]", True),
        ("steps: [touch: {count: 3}]", True),
        ("steps: [alloc: 8, read: 0x1234]", False),
        ("layout: symbian\nsteps: [read: 0x1234]", False),
        ("steps: [let: {n: 0, m: 1 / n}]", False),
    ],
)
def test_forgetting_a_flat_layout(scenario, is_told):
    (problem,) = run(scenario).summary["problems"]
    assert problem["message"].startswith("KERN-EXEC 3")
    assert ("`layout: flat`" in problem["message"]) == is_told


@pytest.mark.parametrize(
    ("about", "row"),
    [
        ("expect: {metrics: {heap.allocs: 1}}", "heap"),
        ("config: {mmu: {tlb: {entries: 8}}}", "tlb"),
        ("config: {mmu: {tlb: {entries: 8}}}\nexpect: {metrics: {heap.frees: 1}}", "heap"),
        ("expect: {metrics: {energy.microjoules: {min: 0}}}", "energy"),
    ],
)
def test_the_summary_leads_with_what_the_scenario_is_about(cli, about, row):
    Path("s.yaml").write_text(f"{about}\nsteps: [alloc: {{size: 8, as: p}}, free: p]")
    rows = [line.split()[0] for line in cli("run", "s.yaml").stdout.splitlines()[1:] if line]
    assert rows[0] == row
    assert rows.index("ram") < rows.index("kernel")
    assert ("energy" in rows) == (row == "energy")


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("fit", "heap.allocator.fit"),
        ("kernel.quantum", "kernel.timeslice"),
        ("scheduler", "kernel.scheduler"),
        ("frames", "paging.frames"),
    ],
)
def test_a_setting_in_a_textbooks_words(key, meant):
    assert f"did you mean '{meant}'?" in refusal({"steps": ["yield"]}, set={key: 4})


def test_the_summary_of_a_schedule_leads_with_its_times(cli):
    jobs = (f"  p{n}: {{threads: {{main: {{steps: [compute: {n}]}}}}}}\n" for n in (24, 3, 6))
    Path("jobs.yaml").write_text("processes:\n" + "".join(jobs))
    printed = cli("run", "jobs.yaml", "-c", "ideal", "-s", "kernel.scheduler=fcfs").stdout
    assert "mean turnaround 28.0, response 17.0, waiting 17.0" in printed.splitlines()[2]
