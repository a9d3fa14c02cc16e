# compiled
"""What the panels share: the time axis, and the routing of events."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.events import Record

N_BINS: Final = 200


@final
class Bins:
    """A run's time in equal parts. A part includes its end, at which its last event is logged."""

    def __init__(self, total_cycles: int, most: int = N_BINS) -> None:
        self.width: i64 = max(1, -(-total_cycles // most))
        self.count: i64 = max(1, -(-total_cycles // int(self.width)))

    def of(self, cycle: i64) -> i64:
        if cycle <= 0:
            return 0
        index = (cycle - 1) // self.width
        if index >= self.count:
            return self.count - 1
        return index


@mypyc_attr(allow_interpreted_subclasses=True)
class Panel:
    def wants(self, kind: str) -> bool:
        raise NotImplementedError

    def take(self, kind: str, event: Record) -> None:
        raise NotImplementedError


@final
class Router:
    def __init__(self, panels: list[Panel]) -> None:
        self.panels = panels
        self.by_kind: dict[str, list[Panel]] = {}

    def take(self, event: Record) -> None:
        kind: str = event["event"]
        panels = self.by_kind.get(kind)
        if panels is None:
            panels = self.by_kind[kind] = [each for each in self.panels if each.wants(kind)]
        for panel in panels:
            panel.take(kind, event)
