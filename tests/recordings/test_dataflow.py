"""A recorded loop goes no faster than its longest chain of instructions that need each other.

The expected cycles add up the latencies in docs/accuracy.md. A read that hits takes 4.
"""

import platform

import pytest

import emu

pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is in x86's assembly")


@pytest.fixture
def a_round(recording):
    """The cycles of a round of a function's loop, by part, on a core too wide to matter."""

    def measure(function, settings=()):
        settings = {"cpu.width": 16, **dict(settings)}
        metrics = emu.replay(recording("dataflow"), set=settings, function=function).metrics
        return {part: metrics[f"cycles.{part}"] / 2000 for part in ("compute", "memory")}

    return measure


@pytest.mark.parametrize(
    ("function", "settings", "cycles"),
    [
        ("in_turn", {}, 3 + 3 + 1),
        ("side_by_side", {}, 3),
        ("floats", {"cpu.float_cycles": 7}, 7 + 7),
        ("least", {}, 1 + 1),
        ("long_round", {}, 200),
        ("swapped", {}, (3 + 3) / 2),
        ("atomically", {"cpu.atomic_cycles": 50}, 50),
    ],
)
def test_arithmetic(function, settings, cycles, a_round):
    assert a_round(function, settings)["compute"] == pytest.approx(cycles, rel=0.05)


@pytest.mark.parametrize(
    ("function", "settings", "compute", "memory"),
    [
        ("read_then_multiply", {}, 3, 4),
        ("through_memory", {"cpu.forward_cycles": 9}, 3, 9),
        ("floats_through_memory", {"cpu.float_cycles": 5, "cpu.float_forward_cycles": 12}, 5, 12),
        ("through_half", {"cpu.partial_forward_cycles": 30}, 3, 30),
    ],
)
def test_a_chain_through_memory(function, settings, compute, memory, a_round):
    expected = {"compute": compute, "memory": memory}
    assert a_round(function, settings) == pytest.approx(expected, abs=0.3)


@on_x86
def test_a_chain_through_the_flags(a_round):
    assert a_round("step_by_flags", {"caches.l1d.cycles": 50})["memory"] == pytest.approx(50, abs=1)


@on_x86
@pytest.mark.parametrize(
    ("function", "cycles"), [("fused_lanes", 5), ("divided_lanes", 14), ("rooted_lanes", 14)]
)
def test_the_lanes_of_a_vector_go_side_by_side(function, cycles, a_round):
    parts = a_round(function, {"cpu.float_cycles": 5})
    assert parts["compute"] == pytest.approx(cycles, rel=0.05)


def test_a_register_that_is_loaded_afresh_starts_no_chain(a_round):
    assert a_round("scale", {"cpu.float_cycles": 20, "cpu.window": 1000})["compute"] < 2


def test_reads_that_need_no_other_overlap(a_round):
    assert sum(a_round("scan").values()) < 2


def test_arithmetic_that_waits_for_memory_is_not_blamed(a_round):
    parts = a_round("streaming", {"caches.l2.line_cycles": 6, "caches.l2.prefetch": "none"})
    assert parts["compute"] < 1.5
    assert sum(parts.values()) >= 6


def test_reads_that_wait_for_arithmetic_are_not_blamed(a_round):
    assert a_round("scattered") == pytest.approx({"compute": 3 + 3, "memory": 0}, abs=0.3)
