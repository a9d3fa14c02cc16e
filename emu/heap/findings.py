"""Put leaks, stale pointers and failed requests into the log."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from emu.base.events import EventLog, Record
from emu.base.units import counted
from emu.heap.losses import Loss, losses
from emu.heap.origin import CallSite, Freed, Origin, call_chain, call_lines

MOST_LEAKS = 200  # findings for each heap
_MOST_CALLS = 4  # in a message
_MOST_LINES = 10
_MOST_SIZES = 5
_UNKNOWN = Loss("unknown")
_LOSSES = {
    "dropped": "; its last reference was lost at line {}",
    "cycle": "; it is in a cycle, whose last reference from outside was lost at line {}",
    "thread_end": "; it was still held when its thread ended, at line {}",
    "still_held": "; a global, or something outside its heap, was the last to hold it",
    "unknown": "",
}


class Leak(NamedTuple):
    address: int
    size: int
    origin: Origin | None


class _Group(NamedTuple):
    """The cells of one finding."""

    leaks: list[Leak]
    loss: Loss

    def size(self) -> int:
        return sum(leak.size for leak in self.leaks)


def report_failure(log: EventLog, heap: str, size: int, room: list[int], reason: str) -> Record:
    """`room` is what each free cell could hold. With no `reason`, that decides it."""
    free = sum(room)
    fields: Record = {"heap": heap, "request": size, "free": free, "largest": max(room, default=0)}
    fields["reason"] = reason or ("fragmented" if free >= size else "exhausted")
    log.emit("heap.fail", fields)
    return fields


def report_leaks(log: EventLog, heap: str, leaks: list[Leak]) -> None:
    """One finding for each origin; or if those are too many, for each cause, the largest first.

    Either way, cells that were lost only with their holders come last.
    """
    lost = losses([leak.origin for leak in leaks if leak.origin is not None])
    flood = len(lost) > MOST_LEAKS
    by_key: dict[Hashable, _Group] = {}
    for leak in leaks:
        origin = leak.origin
        loss = _UNKNOWN if origin is None else lost[origin]
        key = _cause(origin, loss) if flood and origin and not origin.trace_lines else origin
        if key not in by_key:
            by_key[key] = _Group([], loss)
        by_key[key].leaks.append(leak)
    groups = sorted(by_key.values(), key=_Group.size, reverse=True) if flood else [*by_key.values()]
    groups.sort(key=lambda group: group.loss.holder is not None)
    for group in groups[:MOST_LEAKS]:
        log.finding("leak", _leak_message(group), _leak_details(heap, group))
    rest = _Group([leak for group in groups[MOST_LEAKS:] for leak in group.leaks], _UNKNOWN)
    if rest.leaks:
        lines = _lines(sorted({leak.origin.line for leak in rest.leaks if leak.origin}))
        message = f"{len(rest.leaks):,} more leaked, {rest.size():,} bytes in all, from {lines}"
        log.finding("leak", message, _leak_details(heap, rest) | {"class": None, "call_chain": []})


def _cause(origin: Origin, loss: Loss) -> Hashable:
    """The same for cells that were allocated in one way, and lost in one way."""
    made = origin.thread, origin.line, origin.class_name, call_lines(origin.call)
    return made, loss.how, loss.line, loss.holder and loss.holder.line, origin.written_at


def _leak_message(group: _Group) -> str:
    address, size, origin = group.leaks[0]
    n_cells = len(group.leaks)
    if origin is not None and origin.trace_lines:
        total = f"{counted(n_cells, 'cell')}, {group.size():,} bytes in all"
        return f"the trace never freed {total}: {_by_size(group.leaks, origin.trace_lines)}"
    message = f"{_cell(address, size, origin)} was never freed{_how_lost(group.loss)}"
    if origin is not None and origin.written_at:
        message += f"; line {origin.written_at} wrote its address to memory, which is not followed"
    if n_cells > 1:
        return f"{n_cells:,} cells leaked alike, {group.size():,} bytes in all: {message}"
    return message


def _by_size(leaks: list[Leak], first_lines: dict[int, int]) -> str:
    """The sizes that leaked most. Cells of one size mostly come from one place in a program."""
    counts = Counter(leak.size for leak in leaks if leak.size in first_lines)
    sizes = sorted(counts, key=lambda size: (-size * counts[size], size))
    told = [
        f"{counts[size]:,} of {counted(size, 'byte')} from its line {first_lines[size]}"
        + " on" * (counts[size] > 1)
        for size in sizes[:_MOST_SIZES]
    ]
    return "; ".join(told) + "; ..." * (len(sizes) > _MOST_SIZES)


def _how_lost(loss: Loss) -> str:
    if loss.holder is None:
        return _LOSSES[loss.how].format(loss.line)
    lost = f", and it was lost with that at line {loss.line}" if loss.line else ""
    return f"; a leaked {loss.holder.class_name} from line {loss.holder.line} held it{lost}"


def _lines(lines: list[int]) -> str:
    more = ", ..." * (len(lines) > _MOST_LINES)
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_MOST_LINES]))}{more}"


def _leak_details(heap: str, group: _Group) -> Record:
    address, _, origin = group.leaks[0]
    details: Record = {"heap": heap, "address": hex(address), "size": group.size()}
    details["cells"] = len(group.leaks)
    if origin is not None:
        line = None if origin.trace_lines else origin.line or None  # or it passes for the trace's
        details |= {"thread": origin.thread, "line": line, **origin.details()}
    if group.loss.holder is not None:
        details["holder_line"] = group.loss.holder.line
    return details | {"loss": group.loss.how, "lost_line": group.loss.line or None}


def report_stale(
    log: EventLog,
    kind: str,
    heap: str,
    freed: Freed,
    origin: Origin | None,
    address: int,
    call: CallSite | None,
) -> None:
    """`kind` is double_free or use_after_free. `address` was used, inside `call`."""
    ended = "moved by a realloc" if freed.moved else "freed"
    by = f" by {freed.thread}" if freed.thread != log.thread else ""
    verb = "freed again" if kind == "double_free" else "used"
    inside = f", {address - freed.address:,} bytes in" if address > freed.address else ""
    message = (
        f"{_cell(freed.address, freed.size, origin)} was {ended} at line {freed.line}"
        f"{_calls(freed.call)}{by} and {verb} at line {log.line}{_calls(call)}{inside}"
    )
    details: Record = {"heap": heap, "address": hex(address), "size": freed.size}
    details |= origin.details() if origin else {}
    details |= {"freed_line": freed.line, "freed_chain": call_chain(freed.call)}
    details |= {"used_line": log.line, "used_chain": call_chain(call), "freed_seq": freed.seq}
    log.finding(kind, message, details)


def _cell(address: int, size: int, origin: Origin | None) -> str:
    what = origin.class_name if origin and origin.class_name else "cell"
    allocated = f" allocated at line {origin.line}{_calls(origin.call)}," if origin else ""
    return f"the {what} of {counted(size, 'byte')} at {address:#x},{allocated}"


def _calls(call: CallSite | None) -> str:
    chain = call_chain(call)
    calls = [f"in {each['procedure']} from line {each['line']}" for each in chain[:_MOST_CALLS]]
    more = ", ..." * (len(chain) > _MOST_CALLS)
    return f" ({', '.join(calls)}{more})" if calls else ""
