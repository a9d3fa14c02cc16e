"""What a right answer is, from a user's collector."""

from collections.abc import Iterable
from types import NoneType

from emu.base.contract import Contract, WrongAnswer, returns
from emu.gc.objects import Obj
from emu.runtime.task import Task


class CollectorContract(Contract):
    super_init, set_by_init = "process, name, gc_heap, **options", "gc_heap"
    collect = relieve = make_room = open_cycle = step_cycle = close_cycle = trace = returns(
        Iterable, "an activity; give the method a `yield`, or return another activity"
    )
    background = returns((Iterable, NoneType), "an activity or None")
    frees_by_itself = returns(bool, "True or False")
    extent = returns(int, "a number of bytes")
    free_lengths = returns(list, "a list of lengths")
    totals = returns(dict, "a dict of totals")
    close = on_read = on_write = referenced = unreferenced = published = returns(NoneType, "None")

    def place(self, placed: object, task: Task, obj: Obj) -> bool:
        if not isinstance(placed, int):
            raise WrongAnswer(f"returned {placed!r:.60}, not True or False")
        chunk = self.plugin.gc_heap.chunk
        if placed and not (
            isinstance(obj.address, int) and 0 < obj.address - chunk.base <= chunk.reserved
        ):
            advice = "set it from a space's `take`"
            raise WrongAnswer(f"returned True with obj.address {obj.address!r}; {advice}")
        return bool(placed)
