# compiled
"""What the panels share: the time axis, and the routing of events."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.events import Record

N_BINS: Final = 200


@final
class Bins:
    """A run's time in equal bins. A bin includes its end, at which its last event is logged."""

    def __init__(self, total_cycles: int, most: int = N_BINS) -> None:
        self.width: i64 = max(1, -(-total_cycles // most))
        self.count: i64 = max(1, -(-total_cycles // int(self.width)))

    def of(self, cycle: i64) -> i64:
        """The index of the bin that holds this cycle."""
        if cycle <= 0:
            return 0
        index = (cycle - 1) // self.width
        if index >= self.count:
            return self.count - 1
        return index


@final
class Gauge:
    """An amount that rises and falls, such as live bytes, and its peak in each bin."""

    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.value: i64 = 0
        self.peaks: list[int] = []  # up to the bin of the latest change

    def add(self, change: i64, cycle: i64) -> None:
        index = self.bins.of(cycle)
        while len(self.peaks) <= index:
            self.peaks.append(self.value)
        self.value += change
        if self.value > self.peaks[index]:
            self.peaks[index] = self.value

    def curve(self) -> list[int]:
        """The peak of every bin."""
        return self.peaks + [int(self.value)] * (int(self.bins.count) - len(self.peaks))


@mypyc_attr(allow_interpreted_subclasses=True)
class Panel:
    """Sums up a run's events for the page, in memory that does not grow with their number."""

    def wants(self, kind: str) -> bool:
        """Asked once for each kind, just before its first event."""
        raise NotImplementedError

    def take(self, kind: str, event: Record) -> None:
        """Events come in order. Panels share the record, so none may change it.

        In a long run, most accesses never come here: see accesses.py.
        """
        raise NotImplementedError


@final
class Router:
    """Gives each event to the panels that want its kind."""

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
