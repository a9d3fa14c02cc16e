"""An event in words. A kind that has none here is shown by its fields."""

from collections.abc import Callable

from emu.base.events import Record
from emu.base.units import counted, format_size
from emu.cli.event_view import fields
from emu.vm.catalog import CACHES

_SOURCES = {
    "fill": "is new, so it is filled and not read",
    "disk": "is on disk",
    "in_transit": "is already on its way in",
    "memory": "is in RAM already, and needs only an entry",
    "copy": "is shared, so the writer gets a copy",
}
# Where a fault's kind says more than its source does.
_KINDS = {
    ("file", "fill"): "is in the page cache, and needs only an entry",
    ("huge", "fill"): "starts a new huge page, all of which is filled",
    ("copy_on_write", "disk"): "is shared and on disk, so it is read into a copy for the writer",
    ("write_enable", "memory"): "is write-protected but not shared, so nothing is copied",
}
_TLBS = {"tlb": "the TLB", "itlb": "the fetch TLB", "l2_tlb": "the second-level TLB"}


def _page(e: Record) -> str:
    if "page" not in e:
        return "a page that no process maps"
    return f"page {e['page']}" + (f" of {e['process']}" if e.get("process") else "")


def _tlb(e: Record) -> str:
    return _TLBS[e["event"].partition(".")[0]]


def _miss(e: Record) -> str:
    return f"{_page(e)} misses in {_tlb(e)}, and takes an entry of set {e['set']}"


def _fault(e: Record) -> str:
    kind = f" ({e['kind']})" if "kind" in e else ""
    why = _KINDS.get((e.get("kind", ""), e["source"])) or _SOURCES[e["source"]]
    return f"{_page(e)} faults{kind}: it {why}"


def _writeback(e: Record) -> str:
    home = "its file" if e.get("of_file") else "swap"
    return f"{_page(e)} is written to {home}, until cycle {e['done']:,}"


def _cache(e: Record) -> str:
    return str(e["event"].partition(".")[0])


def _cache_miss(e: Record) -> str:
    return f"{e['address']} misses in {_cache(e)}, and takes a line of set {e['set']}"


def _invalidate(e: Record) -> str:
    return f"a write to {e['address']} takes the line out of another core's {_cache(e)}"


def _range(e: Record) -> str:
    return f"{format_size(e['size'])} at {e['address']} of {e['process']}"


def _flush(e: Record) -> str:
    return f"{_tlb(e)} is flushed: {e['reason']}"


def _evict(e: Record) -> str:
    state = "dirty" if e["dirty"] else "clean"
    return f"{_page(e)} ({state}) is evicted from frame {e['frame']}: {e['reason']}"


def _chunk(verb: str) -> Callable[[Record], str]:
    return lambda e: f"chunk {e['chunk']} {verb} {format_size(e['size'])} at {e['address']}"


def _use(e: Record) -> str:
    facts = {"writes": "writing", "at_address": "at this address", "tlb_misses": "missing the TLB"}
    details = "".join(f", {e[key]:,} {words}" for key, words in facts.items() if e[key])
    return f"{e['accesses']:,} access{'es' * (e['accesses'] != 1)} to the page{details}"


def _object(verb: str) -> Callable[[Record], str]:
    return lambda e: f"the {e['class'] or 'cell'} at {e['address']} {verb}"


def _item(verb: str) -> Callable[[Record], str]:
    return lambda e: f"the {e['item']} {e['value']} {verb}"


def _failure(verb: str) -> Callable[[Record], str]:
    return lambda e: f"`{e['step']}` {verb} {e['code']}: {e['why']}"


_SENTENCES: dict[str, Callable[[Record], str]] = {
    "access": lambda e: f"{e['access']} of {counted(e['size'], 'byte')} at {e['address']}",
    "use": _use,
    **{f"{name}.miss": _miss for name in _TLBS},
    **{f"{name}.flush": _flush for name in _TLBS},
    "tlb.shootdown": lambda e: f"core {e['target']} is interrupted to drop TLB entries",
    **{f"{name}.miss": _cache_miss for name in CACHES},
    **{f"{name}.invalidate": _invalidate for name in CACHES},
    "page.fault": _fault,
    "page.fallback": lambda e: f"{e['address']} gets small pages, since {e['reason']}",
    "page.split": lambda e: f"the huge {_page(e)} is split into small ones",
    "page.collapse": lambda e: f"{_page(e)} and those after it are one huge page again",
    "process.fork": lambda e: (
        f"{e['process']} forks {e['child']}, and they share {counted(e['pages'], 'private page')}"
    ),
    "region.map": lambda e: f"{_range(e)} is mapped: {e['region']}, {e['protection']}",
    "region.unmap": lambda e: f"{_range(e)} is unmapped",
    "region.remap": lambda e: f"the mapping at {e['from']} becomes {_range(e)}",
    "region.protect": lambda e: f"{_range(e)} gets the protection {e['protection']}",
    "region.advise": lambda e: f"{_range(e)} gets the advice {e['advice']}",
    "page.soft_fault": lambda e: f"{_page(e)} was hidden but resident, and is mapped again",
    "page.hide": lambda e: f"{_page(e)} is unmapped, so that the policy hears of its next access",
    "page.evict": _evict,
    "page.writeback": _writeback,
    "page.in": lambda e: f"{_page(e)} is read into frame {e['frame']}, until cycle {e['done']:,}",
    "page.unmap": lambda e: f"{e['address']} up to {e['end']} of {e['region']} is unmapped",
    "page.protect": lambda e: f"{e['address']} up to {e['end']} of {e['region']} gets new rights",
    "chunk.create": _chunk("reserves"),
    "chunk.commit": _chunk("commits"),
    "chunk.decommit": _chunk("gives back"),
    "chunk.destroy": _chunk("is destroyed, releasing"),
    "heap.alloc": lambda e: f"{counted(e['request'], 'byte')} allocated at {e['address']}",
    "heap.realloc": lambda e: (
        f"the cell at {e['from']} is resized to {counted(e['request'], 'byte')}"
        + (f", and moves to {e['address']}" if e["address"] != e["from"] else "")
    ),
    "heap.free": lambda e: f"the cell at {e['address']} is freed",
    "heap.fail": lambda e: (
        f"a request for {counted(e['request'], 'byte')} fails ({e['reason']}), "
        f"with {e['free']:,} free and at most {e['largest']:,} together"
    ),
    "object.construct": _object("is constructed"),
    "object.delete": _object("is given to `delete`"),
    "object.destruct": _object("is destroyed"),
    "gc.free": _object("is collected"),
    "cleanup.push": _item("goes on the cleanup stack"),
    "cleanup.pop": _item("comes off the cleanup stack"),
    "cleanup.destroy": _item("is destroyed by the cleanup stack"),
    "leave": _failure("leaves with"),
    "throw": _failure("throws"),
    "thread.exit": lambda e: f"the thread ends: {e['type']}, {e['category']} {e['reason']}",
    "finding": lambda e: f"{e['kind']}: {e['message']}",
    "print": lambda e: str(e["text"]),
}


def narrate(event: Record) -> str:
    try:
        return _SENTENCES[event["event"]](event)
    except KeyError:  # another kind, or one that lacks a field
        return fields(event)
