"""A loop goes no faster than its longest chain of arithmetic."""

import pytest

import emu

pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]


@pytest.mark.parametrize(("function", "cycles"), [("in_turn", 3 + 3 + 1), ("side_by_side", 3)])
def test_a_round_takes_as_long_as_its_chain(function, cycles, recording):
    metrics = emu.replay(recording("chains"), function=function).metrics
    assert metrics["cycles.compute"] / 2000 == pytest.approx(cycles, rel=0.05)


def test_the_config_gives_the_latency_of_floating_point(recording):
    result = emu.replay(recording("chains"), set={"cpu.float_cycles": 7}, function="floats")
    assert result.metrics["cycles.compute"] / 2000 == pytest.approx(2 * 7, rel=0.05)


def test_a_conditional_move_waits_for_its_comparison(recording):
    metrics = emu.replay(recording("chains"), set={"cpu.width": 8}, function="least").metrics
    assert metrics["cycles.compute"] / 2000 == pytest.approx(2, rel=0.05)


def test_a_register_that_is_loaded_afresh_starts_no_chain(recording):
    slow = {"cpu.width": 16, "cpu.float_cycles": 20}
    metrics = emu.replay(recording("chains"), set=slow, function="scale").metrics
    assert metrics["cycles.compute"] / 2000 < 2
