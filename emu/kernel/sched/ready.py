# compiled
"""What the dispatcher asks about the threads that are ready to run."""

from mypy_extensions import i64, mypyc_attr

from emu.base.clock import END_OF_TIME
from emu.base.rng import Rng
from emu.kernel.sched.thread import Thread


@mypyc_attr(allow_interpreted_subclasses=True)
class ReadyQueue:
    """It decides who runs next, and keeps each thread's `slice_left` filled.

    A turn is *over* when the thread has yielded, or has used up a slice that `is_timed`.
    """

    def __init__(self) -> None:
        self.count: i64 = 0  # of the threads in it
        self.follows_priority = False  # a thread whose priority changes must queue again
        self.next_tick: i64 = END_OF_TIME

    def add(self, thread: Thread) -> None:
        """A thread that had no core has become ready."""
        raise NotImplementedError

    def put_back(self, thread: Thread, over: bool) -> None:
        """A running thread has given way."""
        raise NotImplementedError

    def remove(self, thread: Thread) -> None:
        raise NotImplementedError

    def first(self) -> Thread:
        """The running threads' best rival. The queue is not empty."""
        raise NotImplementedError

    def take(self, old: Thread, jitter: Rng | None) -> Thread:
        """Remove the thread that is to follow `old`, which may be `old`. The queue is not empty."""
        raise NotImplementedError

    def threads(self) -> list[Thread]:
        """All of them, the next to run first."""
        raise NotImplementedError

    def gives_way(self, thread: Thread, rival: Thread | None, over: bool) -> bool:
        """Whether a running thread must be put back."""
        raise NotImplementedError

    def is_timed(self, thread: Thread) -> bool:
        """Whether the end of a running thread's slice would end its turn."""
        raise NotImplementedError

    def is_peer(self, thread: Thread, rival: Thread) -> bool:
        """Whether jitter may preempt a running thread for this rival."""
        raise NotImplementedError

    def start_afresh(self, thread: Thread) -> None:
        """A thread is new, or has blocked."""

    def tick(self, now: i64, running: list[Thread]) -> None:
        """`next_tick` has come, and must be moved on."""
