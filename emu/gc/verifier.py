# compiled
"""The check on every collector: a plain search from the roots, which costs no simulated time.

It shares nothing with the collectors' own tracing: not their marks, queues or barriers.
"""

from typing import Final, NamedTuple

from mypy_extensions import i32

from emu.base.events import EventLog, Record
from emu.gc.objects import OLD, Obj, object_of
from emu.gc.roots import Roots
from emu.gc.stats import GcStats

MOST_FINDINGS: Final = 100


class Break(NamedTuple):
    """Where a tri-colour invariant broke for an object."""

    line: int
    exact: bool  # or else it broke there or earlier


def reachable(roots: Roots) -> list[Obj]:
    """Each object that the program can still reach. Until the next call, `is_reachable` agrees."""
    roots.n_checks += 1
    found: list[Obj] = []
    pending = roots.all()
    # Speed: depth first, which is mostly the order in which the host laid the objects out.
    while pending:
        obj = pending.pop()
        if obj.storage is roots.storage and not obj.dead and not is_reachable(roots, obj):
            obj.checked_in = roots.n_checks
            found.append(obj)
            for slot in range(len(obj.slots) - 1, -1, -1):
                child = object_of(obj.slots[slot])
                if child is not None:
                    pending.append(child)
    return found


def is_reachable(roots: Roots, obj: Obj) -> bool:
    return obj.checked_in == roots.n_checks


def audit(
    roots: Roots,
    objects: list[Obj],
    number: i32,
    breaks: dict[Obj, dict[str, Break]],
    stats: GcStats,
    log: EventLog,
) -> None:
    """Judge collection `number`, which will free each of `objects` that it has not reached."""
    live = reachable(roots)
    for obj in objects:
        if obj.reached_in == number:
            if not is_reachable(roots, obj):
                stats.floating_bytes += obj.size
        elif is_reachable(roots, obj):
            holder = _holder(obj, live) if stats.n_lost < MOST_FINDINGS else None
            _report_loss(obj, holder, number, breaks.get(obj, {}), stats, log)


def _holder(obj: Obj, live: list[Obj]) -> Obj | None:
    """What the search came to the object from. It lists each holder before what that holds."""
    for holder in live:
        if holder is obj:
            break
        if any(object_of(value) is obj for value in holder.slots):
            return holder
    return None


def _report_loss(
    obj: Obj,
    holder: Obj | None,
    number: int,
    breaks: dict[str, Break],
    stats: GcStats,
    log: EventLog,
) -> None:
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
    for invariant, (line, exact) in breaks.items():
        story += (
            f"; the {invariant} tri-colour invariant broke {'at' if exact else 'by'} line {line}"
        )
    more: Record = {f"{invariant}_line": each.line for invariant, each in breaks.items()}
    lost(obj, f"was freed while still reachable: {story}", {"steps": steps} | more, stats, log)


def lost(obj: Obj, story: str, more: Record, stats: GcStats, log: EventLog) -> None:
    """Count a lost object, and make its finding, which has the fields `more` too."""
    stats.n_lost += 1
    if stats.n_lost <= MOST_FINDINGS:
        details: Record = {
            "thread": None,
            "line": obj.stored_at or obj.line,
            "class": obj.layout.name,
            "address": hex(obj.address),
            "size": obj.size,
            "allocated_line": obj.line,
        }
        log.finding("lost_object", f"{obj.describe()} {story}", details | more)
