"""Each chunk's place in its address space, and how much of it was committed over time."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from emu.base.events import Record
from emu.report.panels.panel import Bins, Panel

_MOST_CHUNKS = 1000
_MOST_CURVES = 7
_OTHERS = "other chunks"


@dataclass
class Chunk:
    address: int = 0
    size: int = 0  # reserved
    committed: int = 0
    mapped: dict[str, int] = field(default_factory=dict)  # by process that opened it: its address
    changes: dict[int, tuple[int, int]] = field(default_factory=dict)  # by bin: the most, the last

    @property
    def peak(self) -> int:
        return max((most for most, _ in self.changes.values()), default=0)

    def commit(self, n_bytes: int, index: int) -> None:
        most, _ = self.changes.get(index, (self.committed, 0))
        self.committed += n_bytes
        self.changes[index] = max(most, self.committed), self.committed

    def curve(self, n_bins: int) -> list[int]:
        values, last = [], 0
        for index in range(n_bins):
            most, last = self.changes.get(index, (last, last))
            values.append(most)
        return values


class Chunks(Panel):
    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.chunks: dict[str, Chunk] = {}
        self.others = Chunk()

    def wants(self, kind: str) -> bool:
        return kind.startswith("chunk.")

    def take(self, kind: str, event: Record) -> None:
        name = event["chunk"]
        if kind == "chunk.create":
            if name not in self.chunks and len(self.chunks) < _MOST_CHUNKS:
                self.chunks[name] = Chunk(int(event["address"], 16), event["size"])
            return
        chunk = self.chunks.get(name, self.others)
        if kind == "chunk.reserve":
            chunk.size = max(chunk.size, event["size"])
        elif kind == "chunk.map":
            chunk.mapped[event["process"]] = int(event["address"], 16)
        elif kind in ("chunk.commit", "chunk.decommit"):
            change = event["size"] if kind == "chunk.commit" else -event["size"]
            chunk.commit(change, self.bins.of(event["cycle"]))

    def by_process(self) -> dict[str, list[dict[str, Any]]]:
        """In order of address. A chunk that no process opened is named after its own."""
        spaces: dict[str, list[dict[str, Any]]] = {}
        for name, chunk in self.chunks.items():
            for process, address in (
                chunk.mapped or {name.partition("/")[0]: chunk.address}
            ).items():
                title = name.removeprefix(process + "/") + " (shared)" * (len(chunk.mapped) > 1)
                box = {"name": title, "address": address, "size": chunk.size, "used": chunk.peak}
                spaces.setdefault(process, []).append(box)
        return {name: sorted(boxes, key=itemgetter("address")) for name, boxes in spaces.items()}

    def curves(self) -> list[dict[str, Any]]:
        """The most committed in each bin."""
        ranked = sorted(self.chunks.items(), key=lambda item: -item[1].peak)
        n_bins = self.bins.count
        curves = [(name, chunk.curve(n_bins)) for name, chunk in ranked[:_MOST_CURVES]]
        rest = [self.others, *(chunk for _, chunk in ranked[_MOST_CURVES:])]
        columns = zip(*(chunk.curve(n_bins) for chunk in rest), strict=True)
        curves.append((_OTHERS, list(map(sum, columns))))
        return [{"name": name, "bytes": values} for name, values in curves if any(values)]
