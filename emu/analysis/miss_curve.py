"""How a trace would fare in memory of any size: its LRU miss curve, and its working set."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from emu.base.blame import blaming
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.runs.api import ConfigLayer, PluginFiles, layers, plugin_paths
from emu.runs.plan import prepare
from emu.runs.request import Request, trace_file, trace_workload
from emu.traces.detect import detect_format
from emu.traces.distances import Distances
from emu.traces.reader import FORMATS, KINDS, Replay
from emu.vm.access import Batch

WINDOW = 10_000


@dataclass(frozen=True)
class Curve:
    """An access makes one reference to each page that it touches."""

    page_size: int
    references: int
    misses: list[int] = field(repr=False)  # by the number of frames, from 0 to `distinct_pages`
    window: int
    working_set: list[int] = field(repr=False)  # the distinct pages in each `window` references
    skipped_lines: int

    @property
    def distinct_pages(self) -> int:
        return len(self.misses) - 1

    def misses_with(self, frames: int) -> int:
        """Also those of a fully associative LRU TLB of that many entries."""
        return self.misses[min(max(frames, 0), self.distinct_pages)]

    @property
    def summary(self) -> dict[str, Any]:
        rows = enumerate(self.misses[1:], 1)
        return {
            "page_size": self.page_size,
            "references": self.references,
            "distinct_pages": self.distinct_pages,
            "skipped_lines": self.skipped_lines,
            "curve": [{"frames": frames, "misses": misses} for frames, misses in rows],
            "window": self.window,
            "working_set": self.working_set,
        }


def curve(
    trace: str | Path,
    config: ConfigLayer | Iterable[ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    *,
    window: int = WINDOW,
    plugins: PluginFiles = (),
    format: str | None = None,
    only: str | None = None,
    split: bool | None = None,
    skip_bad: bool = False,
) -> Curve:
    """The config gives the page size and address width. The last keywords are as for `replay`."""
    if not 0 < window <= 1 << 60:
        raise InputError(Place("--window"), "write a number of references, 1 or more")
    paths, path = plugin_paths(plugins), str(trace_file(trace))
    known = Plugins(paths)
    with blaming(known.foreign):
        format = format or detect_format(path, known)
    arguments = {"format": format, "only": only, "split": split, "skip_bad": skip_bad}
    workload = trace_workload(path, paths, **arguments)
    mmu = prepare(Request(workload, layers(config), set or {}, plugins=paths)).config.mmu
    reader = known.find(FORMATS, format.lower())
    if reader.allocates:
        raise InputError(Place(path), f"a {format} trace has no memory accesses to draw a curve of")
    kinds = KINDS[(only or "all").lower()]
    replay = Replay(path, mmu.address_bits, mmu.page_shift, kinds, split is not False, skip_bad)
    distances, batch, more = Distances(mmu.page_shift, window), Batch(), True
    with blaming(known.foreign), closing(reader(replay)) as source:
        while more:
            batch.clear()
            more = source.fill(batch)
            distances.add(batch)
    distances.finish()
    total = int(distances.n_references)
    hits = accumulate(list(distances.counts)[: distances.indexes.count], initial=0)
    misses = [total - n for n in hits]
    n_skipped = source.tally.n_skipped
    return Curve(mmu.page_size, total, misses, window, distances.working_sets, n_skipped)
