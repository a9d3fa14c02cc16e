# compiled
"""Number every event, and build a record only for those that someone wants.

Hot code keeps a channel and writes `if channel.note(): channel.write({...})`. Elsewhere,
`log.emit(kind, ...)` does both. What is kept never changes a number or a metric.
"""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.clock import Clock

Record = dict[str, Any]
Sink = Callable[[Record], object]

AUTO_CAP: Final = 10_000
NO_CAP: Final = 1 << 62


@mypyc_attr(allow_interpreted_subclasses=True)
class AccessFilter:
    """Speed: stands before a sink that only counts most accesses, and needs no record for that."""

    def absorbs(self, log: "EventLog", address: u64, cycles: i64) -> bool:
        """Take the access that has just ended; or say False, and the sink gets its event."""
        raise NotImplementedError


@final
class Subscription:
    """A sink, the kinds that it wants (as globs), and how many of each at most.

    A sink that is searching may raise `first_seq`, `first_cycle` and `least_cycles` as it goes,
    so that no record is built for what it would pass over.
    """

    def __init__(self, sink: Sink, globs: list[str], cap: int = NO_CAP) -> None:
        self.sink = sink
        self.globs = globs
        self.cap: i64 = cap
        self.capped: list[str] = []
        self.first_seq: i64 = 0
        self.first_cycle: i64 = 0
        self.least_cycles: i64 = 0  # a hint only, which `note_access` takes
        self.filter: AccessFilter | None = None  # likewise
        self.addresses: list[tuple[int, int]] = []  # a hint for reading stored accesses

    def has_reached(self, seq: i64, cycle: i64) -> bool:
        return seq >= self.first_seq and cycle >= self.first_cycle

    def wants(self, kind: str) -> bool:
        return any(fnmatchcase(kind, glob) for glob in self.globs)


@final
class Channel:
    """The events of one kind."""

    def __init__(self, log: "EventLog", kind: str) -> None:
        self.log = log
        self.kind = kind
        self.step: i64 = 0 if kind in log.left_out else 1
        self.subscriptions = [each for each in log.subscriptions if self.step and each.wants(kind)]
        self.wanted = len(self.subscriptions) > 0
        self.n_written: i64 = 0

    def note(self) -> bool:  # inline
        """Give the next event its number, `log.seq`, and say whether it must be written."""
        self.log.seq += self.step
        return self.wanted and self._awaited()

    def note_access(self, address: u64, cycles: i64) -> bool:
        """`note`, for an access that took so many cycles."""
        self.log.seq += 1
        return self.wanted and self._access_awaited(address, cycles)

    def _awaited(self) -> bool:
        for each in self.subscriptions:
            if each.has_reached(self.log.seq, self.log.clock.now):
                return True
        return False

    def _access_awaited(self, address: u64, cycles: i64) -> bool:
        log = self.log
        for each in self.subscriptions:
            if cycles >= each.least_cycles and each.has_reached(log.seq, log.clock.now):
                access_filter = each.filter
                if access_filter is None or not access_filter.absorbs(log, address, cycles):
                    return True
                each.first_seq = log.seq + 1  # in case another subscription wants the record
        return False

    def write(self, fields: Record, cause: i64 = 0) -> None:
        """Write the event just noted. `cause` is the number of the event that led to it."""
        record = self.log.stamp({}, self.kind, cause)
        record.update(fields)
        self.send(record)

    def send(self, record: Record) -> None:
        """`write`, for a record that has been stamped."""
        self.n_written += 1
        for subscription in self.subscriptions:
            if self.n_written > subscription.cap:
                self._cap(subscription)
            elif subscription.has_reached(self.log.seq, self.log.clock.now):
                subscription.sink(record)

    def _cap(self, subscription: Subscription) -> None:
        """The notice takes the place, and the number, of the first event left out."""
        notice = self.log.stamp({}, "log.capped", 0)
        notice.update({"kind": self.kind, "kept": subscription.cap})
        subscription.sink(notice)
        subscription.capped.append(self.kind)
        self.unsubscribe(subscription)

    def unsubscribe(self, subscription: Subscription) -> None:
        self.subscriptions = [each for each in self.subscriptions if each is not subscription]
        self.wanted = len(self.subscriptions) > 0


@final
class EventLog:
    """The scheduler keeps `clock` and `thread` current, and the interpreter `line`."""

    def __init__(self, subscriptions: list[Subscription], n_cores: int = 1) -> None:
        self.subscriptions = subscriptions
        self.names_core = n_cores > 1
        self.seq: i64 = 0  # of the latest event; they count from 1
        self.clock = Clock(0)
        self.thread: str | None = None
        self.line: i64 = 0
        self.channels: dict[str, Channel] = {}
        self.findings: list[Record] = []
        self.describe_pc: Callable[[int], Record] | None = None  # gives more fields for an access
        self.left_out: tuple[str, ...] = ()  # kinds that get no number, and are never written

    def channel(self, kind: str) -> Channel:
        channel = self.channels.get(kind)
        if channel is None:
            channel = self.channels[kind] = Channel(self, kind)
        return channel

    def unsubscribe(self, subscription: Subscription) -> None:
        self.subscriptions = [each for each in self.subscriptions if each is not subscription]
        for channel in self.channels.values():
            channel.unsubscribe(subscription)

    def emit(self, kind: str, fields: Record, cause: i64 = 0) -> i64:
        """Log an event, and return its number."""
        channel = self.channel(kind)
        if channel.note():
            channel.write(fields, cause)
        return self.seq

    def finding(self, kind: str, message: str, details: Record | None = None) -> None:
        """Record an observation about the guest. `details` may override `thread` and `line`."""
        finding: Record = {"kind": kind, "thread": self.thread, "line": self.line or None}
        finding["message"] = message
        finding.update(details or {})
        finding["seq"] = self.emit("finding", finding)
        self.findings.append(finding)

    def stamp(self, record: Record, kind: str, cause: i64) -> Record:
        """Set the fields that every event starts with."""
        record["seq"] = self.seq
        record["cycle"] = self.clock.now
        record["event"] = kind
        record["thread"] = self.thread
        record["line"] = self.line or None
        if self.names_core:
            record["core"] = self.clock.core
        if cause:
            record["cause"] = cause
        return record
