"""The checks on a user's scheduler."""

from collections.abc import Sequence
from typing import Any

from emu.base.blame import blame
from emu.base.contract import Contract, WrongAnswer, returns

_DURATION = "a whole number above 0, or None"


def _is_duration(cycles: object) -> bool:
    return cycles is None or (isinstance(cycles, int) and cycles > 0)


class SchedulerContract(Contract):
    super_init = "config, rng"
    set_by_init = "timeslice"

    preempts = returns(bool, "True or False")

    def __init__(self, plugin: Any, *arguments: Any) -> None:
        super().__init__(plugin, *arguments)
        self._last_rank: Any = None
        if not _is_duration(plugin.period):
            problem = f"set `period` to {plugin.period!r:.60}, not {_DURATION}"
            raise blame(type(plugin).__mro__[1], "__init__", problem)

    def rank(self, rank: Any, thread: object) -> object:
        last = rank if self._last_rank is None else self._last_rank
        try:
            sorted([rank, last])
        except TypeError:
            raise WrongAnswer(
                f"returned {rank!r:.60}, which cannot be put in order with the other ranks; "
                "always return a number, or always a tuple of numbers"
            ) from None
        self._last_rank = rank
        return rank

    def slice(self, cycles: object, thread: object) -> object:
        if not _is_duration(cycles):
            raise WrongAnswer(f"returned {cycles!r:.60}, not {_DURATION}")
        return cycles

    def choose(self, thread: object, ready: Sequence[object]) -> object:
        if thread not in ready:
            raise WrongAnswer(f"returned {thread!r:.60}, not one of the threads in `ready`")
        return thread
