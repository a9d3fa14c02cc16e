# compiled
"""Where a cell came from, for the findings about it."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.events import Record

_MOST_CALLS: Final = 20


@final
class CallSite:
    """A call in progress: of `procedure`, from `line`, inside the call `outer`."""

    def __init__(self, procedure: str, line: i64, outer: "CallSite | None") -> None:
        self.procedure = procedure
        self.line = line
        self.outer = outer


@final
class Origin:
    def __init__(self, thread: str, line: i64, call: CallSite | None, class_name: str = "") -> None:
        self.thread = thread
        self.line = line
        self.call = call
        self.class_name = class_name
        self.lost_at: i64 = 0  # the line at which a reference to the cell was last dropped
        self.exempt = False  # it is the system's own, and never a leak
        self.trace_lines: list[int] | None = None  # of the largest cells that a replay left
        self.fate: object = None  # the heap's record of how the cell was freed, once it has been

    def details(self) -> Record:
        """The fields that a finding about the cell has."""
        calls: list[Record] = []
        call = self.call
        while call is not None and len(calls) < _MOST_CALLS:
            calls.append({"procedure": call.procedure, "line": call.line})
            call = call.outer
        return {
            "class": self.class_name or None,
            "allocated_line": self.line,
            "call_chain": calls,
            "lost_line": self.lost_at or None,
        }
