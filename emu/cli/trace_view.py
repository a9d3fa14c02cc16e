"""Say how a trace was read, so that a user can see at once if it was not as they meant."""

from emu.base.events import Record
from emu.cli.terminal import printable

_WIDTH = 80


def trace_lines(trace: Record) -> list[str]:
    """For an item of a summary's `traces`."""
    how = f"{trace['file']} read as {trace['format']}"
    lines = [f"{how}: {trace['read_as']}" if trace["read_as"] else how]
    lines[0] += "".join(f", {name} {n:,}" for name, n in trace["window"].items())
    first = [_reference(each) for each in trace["first"]]
    while len(", ".join(first)) > _WIDTH and len(first) > 1:
        first.pop()
    if first:
        lines.append(f"starting {', '.join(first)}")
    return [printable(line) for line in lines]


def _reference(access: Record) -> str:
    place = access["address"] if "address" in access else f"page {access['page']}"
    return " ".join(filter(None, (access.get("process"), access["kind"], place)))
