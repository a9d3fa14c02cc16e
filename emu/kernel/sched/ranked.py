# compiled
"""The ready queue of a policy that ranks threads."""

from bisect import bisect_left
from typing import Any, Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME
from emu.base.rng import Rng
from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.ready import ReadyQueue
from emu.kernel.sched.thread import Thread


@final
class RankedQueue(ReadyQueue):
    """Urgent threads run first, unseen by the policy: one that they interrupt keeps its turn."""

    def __init__(self, policy: SchedulingPolicy) -> None:
        super().__init__()
        self.policy: Final = policy
        self.urgent: Final[list[Thread]] = []
        self.interrupted: Final[dict[Thread, bool]] = {}  # and whether its turn is over
        self.ranked: Final[list[Thread]] = []
        self.keys: Final[list[Any]] = []  # of those ranked, in the same order
        self.n_joined: i64 = 0
        self.n_changes: i64 = 0
        self.next_tick = policy.period or END_OF_TIME

    def add(self, thread: Thread) -> None:
        self.count += 1
        if thread.urgent:
            self.urgent.append(thread)
        else:
            self._rank(thread, True)

    def put_back(self, thread: Thread, over: bool) -> None:
        self.count += 1
        if self.urgent:
            self.interrupted[thread] = over
        else:
            self._rank(thread, over)

    def remove(self, thread: Thread) -> None:
        self.count -= 1
        if thread in self.urgent:
            self.urgent.remove(thread)
        elif self.interrupted.pop(thread, None) is None:
            self._unrank(thread)
            self.n_changes += 1

    def first(self) -> Thread:
        if self.urgent:
            return self.urgent[0]
        return self.ranked[0] if self.ranked else next(iter(self.interrupted))

    def take(self, old: Thread, jitter: Rng | None) -> Thread:
        self.count -= 1
        if self.urgent:
            return self.urgent.pop(0)
        for thread in list(self.interrupted):
            over = self.interrupted.pop(thread)
            if not over and not self._is_preempted(thread):
                return thread
            self._rank(thread, over)
        chosen = self.policy.choose(tuple(self.ranked))
        self._unrank(chosen)
        chosen.kept_core_at = self.n_changes  # or equals could preempt each other for ever
        return chosen

    def threads(self) -> list[Thread]:
        return [*self.urgent, *self.interrupted, *self.ranked]

    def gives_way(self, thread: Thread, rival: Thread | None, over: bool) -> bool:
        if thread.urgent:
            return False
        return over or (rival is not None and (rival.urgent or self._is_preempted(thread)))

    def is_timed(self, thread: Thread) -> bool:
        return not thread.urgent

    def is_peer(self, thread: Thread, rival: Thread) -> bool:
        return not thread.urgent

    def tick(self, now: i64, running: list[Thread]) -> None:
        period: i64 = self.policy.period or END_OF_TIME
        self.next_tick = (now // period + 1) * period
        self.policy.tick()
        waiting = self.ranked.copy()
        self.ranked.clear()
        self.keys.clear()
        for thread in waiting:
            self._rank(thread, True)
        for thread in [*running, *self.interrupted]:
            if thread.slice_left > 0 and not thread.urgent:
                self.policy.rank(thread)
                self._fill_slice(thread)

    def _is_preempted(self, thread: Thread) -> bool:
        """The policy is asked once for each change, so running ahead cannot alter its answer.

        A preemption is not itself a change, or cores could set each other off on every cycle.
        """
        if not self.ranked or thread.kept_core_at == self.n_changes:
            return False
        if self.policy.preempts(self.ranked[0], thread):
            return True
        thread.kept_core_at = self.n_changes
        return False

    def _rank(self, thread: Thread, new_turn: bool) -> None:
        rank = self.policy.rank(thread)
        if new_turn:
            self.n_changes += 1
            self.n_joined += 1
            thread.place = self.n_joined
            self._fill_slice(thread)
        # One that spins goes last, or it could starve the thread that it is waiting for.
        key: Any = (thread.spins, 0 if thread.spins else rank, int(thread.place))
        i = bisect_left(self.keys, key)
        self.keys.insert(i, key)
        self.ranked.insert(i, thread)

    def _unrank(self, thread: Thread) -> None:
        i = self.ranked.index(thread)
        del self.ranked[i]
        del self.keys[i]

    def _fill_slice(self, thread: Thread) -> None:
        cycles: int = self.policy.slice(thread) or END_OF_TIME
        thread.slice_left = min(cycles, END_OF_TIME)
