"""What the checking of plug-ins does for any family."""

from pathlib import Path

import pytest

import emu
from emu.base.contract import Contract, WrongAnswer, checked, ignored
from emu.base.errors import InputError


class Base:
    def __init__(self, most):
        self.most = most

    def pick_twice(self):
        return self.pick(1), self.pick(2)


class Picks(Contract):
    super_init = set_by_init = "most"
    hear = ignored

    def pick(self, answer, n):
        if answer > self.plugin.most:
            raise WrongAnswer(f"gave {answer} for {n}")
        return answer


class Halves(Base):
    def pick(self, n):
        return self.pick(-n) // 2 if n > 0 else -10 * n

    def hear(self):
        return "anything"


def test_only_the_answers_that_emu_gets_are_checked():
    plugin = checked(Halves, Base, Picks)(5)
    assert (plugin.pick(1), plugin.hear()) == (5, None)  # though its own call gave 10
    with pytest.raises(
        InputError, match=r"test_plugin_checks.py:\d+:1: `pick` of Halves gave 10 for 2"
    ):
        plugin.pick_twice()


def test_a_copy_of_a_built_in_allocator_is_scored_as_the_original_is():
    source = Path(emu.__file__).parent / "heap/allocators/buddy.py"
    Path("mine.py").write_text(source.read_text())
    ours, theirs = (
        emu.run("buddy_split_and_merge", set={"heap.allocator": name}, plugins="mine.py")
        for name in ("buddy", "mine")
    )
    assert (theirs.ok, theirs.metrics) == (True, ours.metrics)
