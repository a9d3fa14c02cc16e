"""`emu.start`: where a run pauses, and that pausing changes nothing."""

import random
from pathlib import Path

import pytest
import structlog
from whole_system import scenario as random_scenario

import emu

LOOP = """\
layout: flat
steps:
  - let: {n: 0}
  - repeat:
      times: 3
      do:
        - write: n * page_size
        - let: {n: n + 1}
"""


@pytest.fixture
def loop():
    Path("loop.yaml").write_text(LOOP)
    return "loop.yaml"


def pages(run):
    return [each["page"] for each in run.state()["pages"]]


def test_until_a_line_stops_before_each_step_there(loop):
    run, seen = emu.start(loop), []
    while run.until(line=7):
        seen.append(pages(run))
    assert seen == [[], ["0x0"], ["0x0", "0x1"]]
    assert run.finish().summary == emu.run(loop).summary


def test_until_an_event_stops_after_its_effect(loop):
    run = emu.start(loop).until(event="page.fault").until(event="page.fault")
    assert run.event["page"] == "0x1"
    assert (
        run.state()["frames"][1] | {"frame": 1, "process": "app", "page": "0x1"}
        == (run.state()["frames"][1])
    )


def test_until_a_cycle_stops_in_the_middle_of_work():
    run = emu.start({"steps": [{"compute": 10**9}]}).until(cycle=123_456)
    assert run.cycle == run.env.now == run.state()["cycle"] == 123_456


def test_the_first_of_several_conditions_wins_and_the_others_are_forgotten(loop):
    run = emu.start(loop).until(event="page.fault", cycle=10**6, line=3)
    assert (run.event, pages(run)) == (None, [])
    assert not run.until()


def test_steps_pass_no_access_by(loop):
    run, counts = emu.start(loop), []
    while run.step():
        counts.append(len(pages(run)))
    assert [n for i, n in enumerate(counts) if n > max(counts[:i], default=0)] == [1, 2, 3]


def logger_into(events):
    def keep(logger, level, event):
        events.append(event)
        raise structlog.DropEvent

    return structlog.wrap_logger(None, [keep])


@pytest.mark.once
@pytest.mark.parametrize("seed", range(8))
def test_pausing_changes_nothing_in_a_random_system(seed):
    rng, scenario, calm, paused = random.Random(seed), random_scenario(seed), [], []
    expected = emu.run(scenario, logger=logger_into(calm))
    run = emu.start(scenario, logger=logger_into(paused))
    for _ in range(200):
        way = rng.choice([{"event": "*"}, {"cycle": run.cycle + 300}, {"line": rng.randrange(200)}])
        run.until(**{"cycle": run.cycle + 5000} | way).state()
    assert run.finish().summary == expected.summary
    assert paused == calm


def test_a_paused_run_is_stored_as_any_other(loop):
    emu.run(loop, out="whole")
    result = emu.start(loop, out="paused").step().until(line=8).finish()
    assert result.folder == Path("paused")
    for name in ("events.jsonl", "summary.json"):
        assert Path("paused", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_users_process_wakes_a_thread_at_its_own_time():
    run = emu.start({"semaphores": {"irq": 0}, "steps": [{"wait": "irq"}]}, "ideal")

    def device():
        yield run.env.timeout(777)
        run.signal("irq")

    run.env.process(device())
    assert run.finish().metrics["cycles.total"] == 777


def test_mistakes_are_named(loop):
    with pytest.raises(emu.InputError, match="only one case"):
        emu.start("belady_anomaly")
    with pytest.raises(emu.InputError, match=r"did you mean 'page\.fault'"):
        emu.start(loop).until(event="page.falt")
    with pytest.raises(emu.InputError, match="semaphore"):
        emu.start(loop).signal("irq")
