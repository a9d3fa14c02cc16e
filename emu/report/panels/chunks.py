"""Each chunk's place in its address space, and how much of it was committed over time."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from emu.base.events import Record
from emu.report.panels.panel import Bins, Gauge, Panel

_MOST_CHUNKS = 1000
_MOST_CURVES = 7
_OTHERS = "other chunks"


@dataclass
class ChunkHistory:
    committed: Gauge
    address: int = 0
    size: int = 0  # reserved
    mapped: dict[str, int] = field(default_factory=dict)  # by process that opened it: its address

    @property
    def peak(self) -> int:
        return max(self.committed.peaks, default=0)


class Chunks(Panel):
    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.chunks: dict[str, ChunkHistory] = {}
        self.others = ChunkHistory(Gauge(bins))

    def wants(self, kind: str) -> bool:
        return kind.startswith("chunk.")

    def take(self, kind: str, event: Record) -> None:
        name = event["chunk"]
        if kind == "chunk.create":
            if name not in self.chunks and len(self.chunks) < _MOST_CHUNKS:
                address = int(event["address"], 16)
                self.chunks[name] = ChunkHistory(Gauge(self.bins), address, event["size"])
            return
        chunk = self.chunks.get(name, self.others)
        if kind == "chunk.reserve":
            chunk.size = max(chunk.size, event["size"])
        elif kind == "chunk.map":
            chunk.mapped[event["process"]] = int(event["address"], 16)
        elif kind in ("chunk.commit", "chunk.decommit"):
            change = event["size"] if kind == "chunk.commit" else -event["size"]
            chunk.committed.add(change, event["cycle"])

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
        curves = [(name, chunk.committed.curve()) for name, chunk in ranked[:_MOST_CURVES]]
        rest = [self.others, *(chunk for _, chunk in ranked[_MOST_CURVES:])]
        columns = zip(*(chunk.committed.curve() for chunk in rest), strict=True)
        curves.append((_OTHERS, list(map(sum, columns))))
        return [{"name": name, "bytes": values} for name, values in curves if any(values)]
