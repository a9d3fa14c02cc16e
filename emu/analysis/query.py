# compiled
"""Pick events out of a run by kind, thread, time, address and scenario line."""

from fnmatch import fnmatchcase
from typing import Final, final

from emu.base.errors import Enough
from emu.base.events import NO_CAP, Record, Sink, Subscription

_ALL_KINDS: Final = ["*"]


def _address(value: object) -> int:
    """-1 for anything else: `from` and `end` hold names in some events."""
    return int(value, 16) if isinstance(value, str) and value.startswith("0x") else -1


def span(event: Record, page_size: int) -> tuple[int, int]:
    """The addresses that an event is about, from the first to just past the last; or (0, 0)."""
    start = _address(event.get("address"))
    if start < 0:
        return 0, 0
    end = _address(event.get("end"))
    if end >= 0:
        return start, end
    size = event.get("size") or event.get("request") or event.get("length")
    if "page" in event:
        return start, start + page_size
    return start, start + (size if isinstance(size, int) and size > 0 else 1)


def concerns(event: Record, start: int, end: int, page_size: int) -> bool:
    """Whether an event is about any address from `start` up to `end`, or moved a cell from one."""
    low, high = span(event, page_size)
    return (low < end and start < high) or (high > 0 and start <= _address(event.get("from")) < end)


def names_thread(glob: str, thread: str) -> bool:
    """`app/main`, `app` and `main` all name app/main, and `app/worker` names its replicas."""
    process, _, own = thread.partition("/")
    names = [thread, process, own, thread.rpartition(".")[0], own.rpartition(".")[0]]
    return thread == glob or any(fnmatchcase(name, glob) for name in names if name or not thread)


@final
class Query:
    """Each attribute narrows it. Ranges include their start and leave out their end."""

    def __init__(self, page_size: int, n_cores: int) -> None:
        self.page_size = page_size
        self.in_time_order = n_cores == 1
        self.kinds: list[str] = _ALL_KINDS
        self.threads: list[str] = []
        self.first_cycle = 0
        self.last_cycle: int = NO_CAP
        self.seqs: tuple[int, int] = (0, NO_CAP)
        self.addresses: list[tuple[int, int]] = []
        self.lines: list[tuple[int, int]] = []
        self.limit: int = NO_CAP
        self.n_found = 0
        self.sink: Sink = id
        self.by_thread: dict[str, bool] = {}
        self.latest_thread = "/"  # which names none
        self.latest_is_chosen = False

    def subscription(self, sink: Sink) -> Subscription:
        """What passes the matching events to `sink`, and raises `Enough` when no more can come."""
        self.sink = sink
        subscription = Subscription(self._see, self.kinds)
        subscription.first_cycle = self.first_cycle
        subscription.first_seq = self.seqs[0]
        subscription.addresses = self.addresses
        return subscription

    def _see(self, event: Record) -> None:
        late = self.last_cycle < NO_CAP and event["cycle"] > self.last_cycle
        past = self.seqs[1] < NO_CAP and event["seq"] >= self.seqs[1]
        if past or (late and self.in_time_order):
            raise Enough
        if not late and self._matches(event):
            self.sink(event)
            self.n_found += 1
            if self.n_found >= self.limit:
                raise Enough

    def _matches(self, event: Record) -> bool:
        if self.threads and not self._is_chosen(event["thread"] or ""):
            return False
        if self.lines:
            line: int = event["line"] or 0
            if not any(start <= line < end for start, end in self.lines):
                return False
        return not self.addresses or any(
            concerns(event, start, end, self.page_size) for start, end in self.addresses
        )

    def _is_chosen(self, thread: str) -> bool:
        if thread != self.latest_thread:
            if thread not in self.by_thread:
                self.by_thread[thread] = any(names_thread(glob, thread) for glob in self.threads)
            self.latest_thread, self.latest_is_chosen = thread, self.by_thread[thread]
        return self.latest_is_chosen
