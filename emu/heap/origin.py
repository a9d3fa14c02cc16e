# compiled
"""Where a cell came from, and what became of its references, for the findings about it."""

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from emu.base.events import EventLog, Record

_MOST_CALLS: Final = 20


@final
class CallSite:
    """A call in progress: of `procedure`, from `line`, inside the call `outer`."""

    def __init__(self, procedure: str, line: i64, outer: "CallSite | None") -> None:
        self.procedure = procedure
        self.line = line
        self.outer = outer


def call_chain(call: CallSite | None) -> list[Record]:
    """Innermost first."""
    calls: list[Record] = []
    while call is not None and len(calls) < _MOST_CALLS:
        calls.append({"procedure": call.procedure, "line": call.line})
        call = call.outer
    return calls


def call_lines(call: CallSite | None) -> tuple[int, ...]:
    """The lines of those calls, each once, so that the depth of a recursion makes no difference."""
    return tuple(sorted({each["line"] for each in call_chain(call)}))


@final
@mypyc_attr(free_list_len=1)
class Freed:
    """A cell that is gone: freed, or `moved` by a realloc, by the log's thread and line."""

    def __init__(
        self, address: int, size: int, log: EventLog, call: CallSite | None, moved: bool
    ) -> None:
        self.address = address
        self.size = size
        self.thread = log.thread
        self.line: int = log.line
        self.seq: int = log.seq  # of the latest event by then
        self.call = call
        self.moved = moved

    def holds(self, address: int) -> bool:
        return 0 <= address - self.address < max(self.size, 1)


@final
@mypyc_attr(free_list_len=1)
class Origin:
    """One allocation. Pointers keep it after the cell is freed, and `fate` then says how."""

    def __init__(self, thread: str, line: i64, call: CallSite | None, class_name: str = "") -> None:
        self.thread = thread
        self.line = line
        self.call = call
        self.class_name = class_name
        self.n_refs: i64 = 0  # variables and fields that hold the cell
        # When a reference to it was last dropped: the line, and the step's number in the run.
        self.lost_at: i64 = 0
        self.lost_step: i64 = 0
        self.written_at: i64 = 0  # the line of the last `write` of its address
        self.fields = vec[object]()  # the values in them, while it holds a live object
        self.lost_with_thread = False
        self.shared = False  # objects made alike have it, until one needs a `successor` of its own
        self.exempt = False  # it is the system's own, and never a leak
        self.trace_lines: dict[int, int] | None = None  # by size: where a replay first left one
        self.fate: Freed | None = None

    def holdings(self) -> list["Origin"]:
        """The cells that its fields hold."""
        values: list[Any] = list(self.fields)
        origins = [each.cell_origin() for each in values if not isinstance(each, int)]
        return [origin for origin in origins if origin is not None]

    def successor(self) -> "Origin":
        """A fresh one for the same place, as for the cell that a realloc moves this one to."""
        origin = Origin(self.thread, self.line, self.call, self.class_name)
        origin.exempt = self.exempt
        return origin

    def details(self) -> Record:
        """The fields that a finding about the cell has."""
        return {
            "class": self.class_name or None,
            "allocated_line": self.line,
            "call_chain": call_chain(self.call),
        }
