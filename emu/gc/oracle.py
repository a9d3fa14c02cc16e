# compiled
"""The check on every collector: a plain search from the roots, which costs no simulated time.

It shares nothing with the collectors' own tracing: not their marks, queues or barriers.
"""

from typing import Final

from emu.base.events import EventLog, Record
from emu.gc.objects import OLD, Obj, object_of
from emu.gc.roots import Roots
from emu.gc.stats import GcStats

MOST_FINDINGS: Final = 100


def reachable(roots: Roots) -> dict[Obj, Obj | None]:
    """Each object that the program can still reach, with one that holds it, or None for a root."""
    holders: dict[Obj, Obj | None] = dict.fromkeys(roots.all())
    pending = list(holders)
    while pending:
        holder = pending.pop()
        for value in holder.slots:
            obj = object_of(value)
            if obj is not None and obj.home is holder.home and not obj.dead and obj not in holders:
                holders[obj] = holder
                pending.append(obj)
    return holders


def audit(roots: Roots, objects: list[Obj], number: int, stats: GcStats, log: EventLog) -> None:
    """Judge collection `number`, which will free each of `objects` that it has not reached."""
    holders = reachable(roots)
    for obj in objects:
        if obj.reached_in == number:
            if obj not in holders:
                stats.floating_bytes += obj.size
        elif obj in holders:
            _report_loss(obj, holders[obj], number, stats, log)


def _report_loss(obj: Obj, holder: Obj | None, number: int, stats: GcStats, log: EventLog) -> None:
    if holder is None:
        where = "a root that was not scanned again"
    else:
        slot = next(i for i, value in enumerate(holder.slots) if object_of(value) is obj)
        field = holder.layout.names[slot % holder.layout.n_slots]
        state = "which was lost too" if holder.reached_in < number else "after that was scanned"
        if holder.reached_in < number and holder.age == OLD:
            state = "which is old, and was not remembered"
        where = f"field '{field}' of {holder.describe()}, {state}"
    steps: list[Record] = [{"line": obj.line, "what": "allocated"}]
    story = f"it is in {where}"
    if obj.stored_at:
        steps.append({"line": obj.stored_at, "what": "last stored"})
        story = f"line {obj.stored_at} last stored it, and {story}"
    if obj.unlinked_at:
        steps.append({"line": obj.unlinked_at, "what": "another reference overwritten"})
        story += f"; line {obj.unlinked_at} overwrote the reference that the collector would follow"
    lost(obj, f"was freed while still reachable: {story}", steps, stats, log)


def lost(obj: Obj, story: str, steps: list[Record], stats: GcStats, log: EventLog) -> None:
    stats.n_lost += 1
    if stats.n_lost <= MOST_FINDINGS:
        details: Record = {
            "thread": None,
            "line": obj.stored_at or obj.line,
            "class": obj.layout.name,
            "address": hex(obj.address),
            "size": obj.size,
            "allocated_line": obj.line,
            "steps": steps,
        }
        log.finding("lost_object", f"{obj.describe()} {story}", details)
