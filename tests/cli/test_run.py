"""`run`, `replay` and `check`: what they print, and how they exit."""

import json
from pathlib import Path

import pytest

from emu.base.bundled import bundled
from emu.runs.event_writer import json_line

CASES = """\
params: {n: 1}
cases:
  - {name: one, expect: {output: ["1"]}}
  - {name: two, params: {n: 2}, expect: {output: ["2"]}}
"""


def test_json_is_the_stored_summary_and_nothing_else(cli, paging):
    done = cli("run", paging, "--json", "--seed", 5)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == Path("logs/paging-1/summary.json").read_text()
    summary = json.loads(done.stdout)
    assert [summary[key] for key in ("format", "ok", "end", "seed")] == [1, True, "completed", 5]
    assert summary["output"] == ["got 7"]
    assert summary["threads"]["app/main"]["exit"] == {
        "type": "kill",
        "reason": 0,
        "category": "Kill",
    }


@pytest.mark.parametrize(
    ("step", "rest", "code", "said"),
    [
        ("compute: 1", "", 0, "completed"),
        ("print: a", "expect: {output: [b]}", 1, "expectation failed at line 7"),
        ("read: 0", "", 1, "KERN-EXEC 3"),
        ("read: 0", "expect: {threads: {app/main: {type: panic}}}", 0, "(expected)"),
        ("wait: s", "semaphores: {s: 0}", 1, "deadlock"),
        ("wait: s", "semaphores: {s: 0}\nexpect: {end: deadlock}", 0, "deadlock"),
        ("compute: 1s", "config: {limits: {time: 1ms}}", 1, "time limit"),
        ("alloc: 10", "", 0, "leak"),
    ],
)
def test_exit_code_and_reason(cli, scenario, step, rest, code, said):
    done = cli("run", scenario(step, rest=rest))
    assert done.returncode == code
    assert said in done.stdout
    assert done.stdout.startswith("FAILED" if code else "ok")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "s.yaml", "-s", "mmu.page_sise=4K"], "did you mean 'page_size'"),
        (["run", "s.yaml", "-s", "mmu.page_size"], "write a name, then =, then a value"),
        (["run", "s.yaml", "-p", "n=1"], "unknown param 'n'"),
        (["run", "s.yaml", "-c", "arm1167"], "did you mean 'arm1176'"),
        (["run", "s.yaml", "--log", "tlb.mis"], "did you mean 'tlb.miss'"),
        (["run", "s.yaml", "--seed", "x"], "--seed"),
        (["run", "missing.yaml"], "missing.yaml"),
        (["run", "bad.yaml"], "bad.yaml:6:13: unknown step 'compoot'; did you mean 'compute'?"),
        (["replay", "missing.din"], "missing.din"),
        (["log"], "no run is here"),
        (["walk"], "walk"),
    ],
)
def test_bad_input_exits_2_and_makes_no_folder(cli, scenario, arguments, said):
    scenario("compute: 1")
    scenario("compoot: 1", name="bad.yaml")
    done = cli(*arguments, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
    assert "Traceback" not in done.stderr
    assert not Path("logs").exists()


def test_a_bug_exits_70(cli, scenario, monkeypatch):
    monkeypatch.setattr("emu.runs.machine.Machine.run", lambda self: 1 / 0)
    done = cli("run", scenario("compute: 1"))
    assert done.returncode == 70
    assert "ZeroDivisionError" in done.stderr


def test_cases_run_side_by_side(cli, cli_json, scenario):
    name = scenario('print: "{n}"', rest=CASES)
    document = cli_json("run", name)
    assert [(case["name"], case["output"]) for case in document["cases"]] == [
        ("one", ["1"]),
        ("two", ["2"]),
    ]
    assert sorted(path.name for path in Path("logs").iterdir()) == ["s-one-1", "s-two-1"]
    assert cli_json("run", name, "--case", "two")["output"] == ["2"]
    done = cli("run", name, "-p", "n=2")
    assert done.returncode == 1
    assert "one: expectation failed" in done.stdout
    assert "1 of 2 cases ok" in done.stdout


def test_replay_counts_a_trace(cli_json):
    Path("t.lackey").write_text("I  1000,4\n L 2000,4\n S 2004,4\n L 2ffe,4\n")
    metrics = cli_json("replay", "t.lackey")["metrics"]
    assert (metrics["accesses"], metrics["tlb.lookups"], metrics["tlb.misses"]) == (4, 5, 3)
    larger = cli_json("replay", "t.lackey", "-s", "mmu.page_size=16KiB")["metrics"]
    assert (larger["tlb.lookups"], larger["tlb.misses"]) == (4, 1)


def test_check_reports_each_file_and_runs_nothing(cli, cli_json, scenario):
    Path("machine.yaml").write_text("extends: arm926\nmmu: {tlb: {entries: 7}}\n")
    good = scenario("read: 0")
    assert cli("check", good, "tour", *bundled("config")).returncode == 0
    verdicts = cli_json("check", "machine.yaml", good, code=2)["files"]
    assert [verdict["ok"] for verdict in verdicts] == [False, True]
    assert verdicts[0]["error"].startswith("machine.yaml:2:")
    assert not Path("logs").exists()


def test_the_summary_fits_one_screen_however_much_goes_on(cli, scenario):
    leaks = ["alloc: 8"] * 50
    name = scenario('repeat: {times: 500, as: i, do: [{print: "{i}"}]}', *leaks, "read: 0")
    crowd = "      crowd: {count: 200, steps: [{wait: s}]}\nsemaphores: {s: 0}"
    stuck = scenario("wait: s", name="stuck.yaml", rest=crowd)
    for arguments in (["tour"], [name, "-c", "x86_64", "-s", "paging.policy=lru"], [stuck]):
        lines = cli("run", *arguments).stdout.splitlines()
        assert 5 < sum(1 + len(line) // 120 for line in lines) <= 40


def test_the_summary_reports_energy(cli, scenario):
    power = ["-s", "cpu.active_power=1000mW", "-s", "cpu.idle_power=100mW"]
    done = cli("run", scenario("compute: 1s", "sleep: 3s"), *power)
    assert "energy   1.30 J, with the CPU idle 75% of the time" in done.stdout


def test_users_text_stays_text_on_the_terminal(cli, cli_json, scenario):
    ran = cli("run", scenario(r'print: "\e[31m[bold]红\e]0;x\a"'))
    (printed,) = cli_json("log", "-e", "print")
    for done in (ran, cli("log"), cli("explain", "--seq", printed["seq"])):
        assert r"\x1b[31m[bold]红" in done.stdout
        assert "\x1b" not in done.stdout


def test_numbers_past_64_bits_are_logged(cli_json, scenario):
    assert json.loads(json_line({"n": 2**70})) == {"n": 2**70}
    assert cli_json("run", scenario("exit: 2 ** 70"))["end"] == "completed"


def test_a_run_that_leaves_a_server_waiting_says_so(cli):
    steps = "[server.create: s, receive, print: unreached]"
    Path("s.yaml").write_text(f"processes: {{app: {{threads: {{main: {{steps: {steps}}}}}}}}}")
    assert cli("run", "s.yaml").stdout.splitlines()[0].endswith("servers waiting for a message")
    assert cli("run", "tour").stdout.splitlines()[0].endswith("ms)")
