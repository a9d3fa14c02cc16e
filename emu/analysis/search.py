"""Find particular events anywhere in a run, in memory that does not grow with the run."""

import heapq
from collections.abc import Iterable

from emu.base.errors import Enough
from emu.base.events import Record, Subscription
from emu.runs import event_file
from emu.runs.history import History

Known = dict[int, Record]  # events by number


def slowest_accesses(history: History, n: int) -> list[Record]:
    """Slowest first. Of those that tie, the earliest."""
    best: list[tuple[int, int, Record]] = []

    def see(access: Record) -> None:
        if access["event"] == "access" and access["cycles"] >= subscription.least_cycles:
            add = heapq.heappush if len(best) < n else heapq.heappushpop
            add(best, (access["cycles"], -access["seq"], access))
            if len(best) == n:
                subscription.least_cycles = best[0][0] + 1

    subscription = Subscription(see, ["access"])
    history.feed(subscription)
    return [access for _, _, access in sorted(best, reverse=True)]


def numbered(history: History, seqs: Iterable[int], kinds: list[str] | None = None) -> Known:
    """The events with these numbers, leaving out any that is not of `kinds`."""
    ahead = sorted(set(seqs), reverse=True)
    found: Known = {}

    def see(event: Record) -> None:
        while ahead and ahead[-1] <= event["seq"]:
            if ahead.pop() == event["seq"] and event["event"] != "log.capped":
                found[event["seq"]] = event
        if not ahead:
            raise Enough
        subscription.first_seq = ahead[-1]

    if ahead:
        subscription = Subscription(see, kinds or ["*"])
        subscription.first_seq = ahead[-1]
        history.feed(subscription)
    return found


def all_but_accesses() -> list[str]:
    """An access causes nothing, and a run that logs none is many times faster."""
    return sorted(event_file.kinds_in(["*"]) - {"access", "log.capped"})


def add_causes(history: History, known: Known, depth: int) -> None:
    """Add the causes of the known events, and theirs, so many deep."""
    for _ in range(depth):
        missing = {event["cause"] for event in known.values() if "cause" in event} - known.keys()
        found = numbered(history, missing, all_but_accesses())
        if not found:
            return
        known |= found


def chain(event: Record, known: Known, length: int) -> list[Record]:
    """An event's cause, then the cause of that, and so on."""
    causes: list[Record] = []
    while len(causes) < length and event.get("cause") in known:
        event = known[event["cause"]]
        causes.append(event)
    return causes


def during(history: History, accesses: list[Record], kinds: list[str]) -> dict[int, list[Record]]:
    """By each access's number: what its thread logged between its start and its end."""
    found: dict[int, list[Record]] = {access["seq"]: [] for access in accesses}
    ahead: dict[str, list[Record]] = {}
    for access in sorted(accesses, key=lambda access: -access["seq"]):
        ahead.setdefault(access["thread"], []).append(access)

    def start(access: Record) -> int:
        return int(access["cycle"] - access["cycles"])

    def see(event: Record) -> None:
        for thread, own in list(ahead.items()):
            while own and own[-1]["seq"] < event["seq"]:
                own.pop()
            if not own:
                del ahead[thread]
            elif thread == event["thread"] and event["cycle"] >= start(own[-1]):
                found[own[-1]["seq"]].append(event)
        if not ahead:
            raise Enough
        subscription.first_cycle = min(start(own[-1]) for own in ahead.values())

    if accesses:
        subscription = Subscription(see, kinds)
        history.feed(subscription)
    return found
