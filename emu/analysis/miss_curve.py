"""How a trace would fare in memory or a cache of any size: its LRU misses and working set."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from emu.base.blame import blaming
from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.config.caches import LINE_SIZE
from emu.runs.api import ConfigLayer, PluginFiles, layers, plugin_paths
from emu.runs.plan import prepare
from emu.runs.request import Request, given, trace_file, trace_workload
from emu.traces.distances import Distances
from emu.traces.options import Options
from emu.traces.reading import reading
from emu.traces.segments import Segments

WINDOW = 10_000
_LINE = Place("--line")


@dataclass(frozen=True)
class Curve:
    """An access makes one reference to each page that it touches; or with a `line`, each line."""

    page_size: int
    references: int
    misses: list[int] = field(repr=False)  # by the number of frames or lines, from 0 to `distinct`
    window: int
    working_set: list[int] = field(repr=False)  # the distinct pages in each `window` references
    skipped_lines: int
    trace: dict[str, Any] = field(repr=False)  # how it was read, as in a run's summary
    line: int | None = None

    @property
    def distinct(self) -> int:
        """How many pages or lines the trace uses."""
        return len(self.misses) - 1

    distinct_pages = distinct

    def misses_with(self, frames: int) -> int:
        """Also those of a fully associative LRU TLB of that many entries, or cache of lines."""
        return self.misses[min(max(frames, 0), self.distinct)]

    @property
    def holders(self) -> str:
        """What the sizes along the curve count."""
        return "lines" if self.line else "frames"

    @property
    def summary(self) -> dict[str, Any]:
        holders, rows = self.holders, enumerate(self.misses[1:], 1)
        return self.outline | {"curve": [{holders: n, "misses": misses} for n, misses in rows]}

    @property
    def outline(self) -> dict[str, Any]:
        """The summary, without the rows of its curve."""
        unit = "line" if self.line else "page"
        return {
            "trace": self.trace,
            f"{unit}_size": self.line or self.page_size,
            "references": self.references,
            f"distinct_{unit}s": self.distinct,
            "skipped_lines": self.skipped_lines,
            "curve": [],
            "window": self.window,
            "working_set": self.working_set,
        }


def curve(
    trace: str | Path,
    config: ConfigLayer | Iterable[ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    *,
    window: int = WINDOW,
    line: int | str | None = None,
    plugins: PluginFiles = (),
    **arguments: object,
) -> Curve:
    """The config gives the page size and address width. Further keywords are as for `replay`.

    With `line`, a size in bytes, it counts a cache's lines in place of pages.
    """
    size = None if line is None else LINE_SIZE.parse(text(str(line), _LINE), Constants())
    if not 0 < window <= 1 << 60:
        raise InputError(Place("--window"), "write a number of references, 1 or more")
    paths, path = plugin_paths(plugins), str(trace_file(trace))
    workload = trace_workload(path, paths, **arguments)
    mmu = prepare(Request(workload, layers(config), set or {}, plugins=paths)).config.mmu
    known, options = Plugins(paths), Options.of(given(arguments))
    distances = Distances((size or mmu.page_size).bit_length() - 1, window)
    with blaming(known.foreign):
        reader = options.reader(path, known, mmu.address_bits, mmu.page_shift)
        if reader.allocates:
            problem = f"a {options.format} trace has no memory accesses to draw a curve of"
            raise InputError(Place(path), problem)
        if size and reader.names_pages:
            problem = "this trace names pages, and not the lines within them; leave out --line"
            raise InputError(_LINE, problem)
        with closing(type(reader)(reader.replay)) as source:
            segments = Segments(source, reader.replay.warmup)
            distances.measure(segments)
        read = reading(reader, options.format, segments.first)
    total, sets = int(distances.n_references), distances.working_sets
    counts = distances.counts[: distances.indexes.count]
    del distances  # its tables are several times as large as the curve
    misses = [total - hits for hits in accumulate(counts, initial=0)]
    n_skipped = source.tally.n_skipped
    return Curve(mmu.page_size, total, misses, window, sets, n_skipped, read, size)
