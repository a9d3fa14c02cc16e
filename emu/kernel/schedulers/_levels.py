# compiled
"""Symbian's ready queue: 64 levels of priority, with round robin inside each."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.rng import Rng
from emu.kernel.sched.queues import ThreadQueue
from emu.kernel.sched.ready import ReadyQueue
from emu.kernel.sched.thread import Thread


@final
class Levels(ReadyQueue):
    def __init__(self, timeslice: i64) -> None:
        super().__init__()
        self.follows_priority = True
        self.timeslice = timeslice
        self.queue: Final = ThreadQueue()

    def add(self, thread: Thread) -> None:
        head = self.queue.head(thread.priority)
        self.queue.add(thread)
        self.count += 1
        if head is not None and head.slice_left <= 0:  # it ran out alone, and was preempted
            self.remove(head)
            self.put_back(head, True)

    def put_back(self, thread: Thread, over: bool) -> None:
        if over:
            thread.slice_left = self.timeslice
        self.queue.add(thread, not over)
        self.count += 1

    def remove(self, thread: Thread) -> None:
        self.queue.remove(thread, thread.priority)
        self.count -= 1

    def first(self) -> Thread:
        first = self.queue.first()
        assert first is not None
        return first

    def take(self, old: Thread, jitter: Rng | None) -> Thread:
        thread = self.first() if jitter is None else self.queue.any_of_the_best(jitter, old)
        self.remove(thread)
        return thread

    def threads(self) -> list[Thread]:
        return self.queue.threads()

    def gives_way(self, thread: Thread, rival: Thread | None, over: bool) -> bool:
        if rival is None:
            return False
        return rival.priority > thread.priority or (over and self.is_peer(thread, rival))

    def is_timed(self, thread: Thread) -> bool:
        return self.count > 0 and self.queue.head(thread.priority) is not None

    def is_peer(self, thread: Thread, rival: Thread) -> bool:
        return rival.priority == thread.priority

    def start_afresh(self, thread: Thread) -> None:
        thread.slice_left = self.timeslice
