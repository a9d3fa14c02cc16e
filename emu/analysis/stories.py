"""What happened to an address over a whole run, and what led to each finding."""

from bisect import bisect_left
from collections import deque

from emu.analysis.query import concerns, span
from emu.base.errors import Enough, InputError
from emu.base.events import Record, Subscription
from emu.runs import event_file
from emu.runs.findings import gathered
from emu.runs.history import History
from emu.scenario.expect import MEMORY_ERRORS

_KEPT_AT_EACH_END = 500
_CELL_EVENTS = ["heap.alloc", "heap.realloc", "heap.free", "object.*", "cleanup.*", "gc.free"]
_RESERVATIONS = ("chunk.create", "chunk.destroy", "process.fork")
_MOST_CELL_EVENTS = 8
_MOST_CAUSES = 3


class _Timeline:
    """One process's events about an address. Accesses in a row make one entry, a `use`."""

    def __init__(self) -> None:
        self.first: list[Record] = []
        self.last: deque[Record] = deque(maxlen=_KEPT_AT_EACH_END)
        self.n_entries = 0
        self.use: Record | None = None

    def add(self, event: Record) -> None:
        self.use = None
        self.n_entries += 1
        (self.first if len(self.first) < _KEPT_AT_EACH_END else self.last).append(event)

    def count(self, event: Record, counter: str) -> None:
        use = self.use
        if use is None:
            use = {key: event[key] for key in ("seq", "cycle", "thread", "line")}
            use |= {"event": "use", "accesses": 0, "at_address": 0, "writes": 0, "tlb_misses": 0}
            self.add(use)
            self.use = use
        use[counter] += 1
        use["last_seq"] = event["seq"]


def of_address(history: History, address: int) -> Record:
    """An address means another thing in each process, so each has a history of its own."""
    page_size = history.config["mmu"]["page_size"]
    page = address // page_size
    timelines: dict[str, _Timeline] = {}

    def see(event: Record) -> None:
        kind = event["event"]
        if kind == "process.fork" and event["process"] in timelines:
            timelines[event["process"]].add(event)
            timelines.setdefault(event["child"], _Timeline()).add(event)
        low = page * page_size if kind == "access" else address
        if not concerns(event, low, low + (page_size if kind == "access" else 1), page_size):
            return
        owner = _owner(event)
        timeline = timelines.get(owner) or timelines.setdefault(owner, _Timeline())
        if kind == "access":
            timeline.count(event, "accesses")
            if event["access"] in ("write", "modify"):
                timeline.count(event, "writes")
            if concerns(event, address, address + 1, page_size):
                timeline.count(event, "at_address")
            if "miss" in event:
                timeline.count(event, "tlb_misses")
        elif not kind.endswith("tlb.miss"):
            timeline.add(event)

    history.feed(Subscription(see, ["*"]))
    used = {
        owner: each
        for owner, each in timelines.items()
        if any(event["event"] not in _RESERVATIONS for event in each.first)
    }
    histories = [
        {
            "process": owner,
            "events": [*each.first, *each.last],
            "omitted": each.n_entries - len(each.first) - len(each.last),
        }
        for owner, each in (used or timelines).items()
    ]
    return {"address": hex(address), "page": hex(page), "histories": histories}


def _owner(event: Record) -> str:
    """The process that an event is about. The kernel server and the pager work for others."""
    names = [event.get("chunk"), event.get("heap"), event["thread"]]
    named = next((name for name in names if isinstance(name, str) and "/" in name), "")
    return str(event.get("process") or named.partition("/")[0])


def of_findings(history: History) -> list[Record]:
    """Each panic, and each finding that is not like an earlier one, with the `events` before it."""
    if history.summary is None:
        raise InputError(history.place, "this run did not finish, so it has no findings")
    stories: list[Record] = [
        each | {"events": []} for each in gathered(history.summary["findings"])
    ]
    _add_cell_events(history, [each for each in stories if "address" in each])
    return [*_panics(history, history.summary["problems"]), *stories]


def _add_cell_events(history: History, stories: list[Record]) -> None:
    """For each story, the life of its cell; and if that was freed, of any that took its place."""
    stories = sorted(stories, key=lambda story: int(story["address"], 16))
    addresses = [int(story["address"], 16) for story in stories]
    last_seq = max((story["seq"] for story in stories), default=0)

    def within(start: int, end: int) -> list[Record]:
        return stories[bisect_left(addresses, start) : bisect_left(addresses, end)]

    def see(event: Record) -> None:
        if event["seq"] > last_seq:
            raise Enough
        pushed = event["event"].startswith("cleanup.") and event["item"] != "handle"
        start, end = span({"address": event["value"]} if pushed else event, 1)
        told = within(start, end)
        if event["event"] == "heap.realloc" and event["from"] != event["address"]:
            old = int(event["from"], 16)
            told += within(old, old + 1)
        for story in told:
            if event["seq"] < story["seq"] and _owner(story) in (_owner(event), ""):
                events = story["events"]
                reuse = event["seq"] > story.get("freed_seq", last_seq)
                if event["event"] == "heap.alloc" and not reuse:
                    events.clear()
                events.append(event)
                del events[1 : -_MOST_CELL_EVENTS + 1]

    if stories:
        history.feed(Subscription(see, sorted(event_file.kinds_in(_CELL_EVENTS))))


def _panics(history: History, problems: list[Record]) -> list[Record]:
    """A panic's story is what its thread last failed at, and how it ended."""
    stories: dict[str, Record] = {
        each["thread"]: each | {"occurrences": 1, "events": []}
        for each in problems
        if each["thread"] and each["kind"] not in MEMORY_ERRORS
    }

    def see(event: Record) -> None:
        if event["thread"] in stories:
            events = stories[event["thread"]]["events"]
            events.append(event)
            del events[:-_MOST_CAUSES]

    if stories:
        kinds = ["heap.fail", "leave", "throw", "trap", "catch", "thread.exit"]
        history.feed(Subscription(see, sorted(event_file.kinds_in(kinds))))
    return [*stories.values(), *(each for each in problems if each["kind"] == "limit")]
