# compiled
"""The rows of a profile, and the counts charged to each."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from emu.base.clock import COUNTERS, new_counters

# Besides a thread's counters, the profiler counts these itself.
METRICS: Final = [*COUNTERS, "steps", "heap.allocs", "heap.requested_bytes"]
STEPS: Final[i64] = len(COUNTERS)
ALLOCS: Final[i64] = STEPS + 1
REQUESTED_BYTES: Final[i64] = STEPS + 2

# A row's key is | table | name | file | line |. A site's name is its function. Cells have the file
# and line that allocated them, and no name. The file is "" where there is none.
Key = tuple[str, str, str, int]
SITES: Final = "sites"
ALLOCATIONS: Final = "allocations"
REGIONS: Final = "regions"

NO_ROW: Final = -1
_N_TABS: Final = 512


@final
class Payer:
    """What is known of one thread. Threads that have had the same name share counters."""

    def __init__(self, counters: vec[i64]) -> None:
        self.counters: Final = counters
        self.seen: Final = new_counters()  # how much of that is in the ledger
        self.line: i64 = 0  # of the scenario
        self.line_site: i64 = NO_ROW
        # The rows of its latest access.
        self.site: i64 = NO_ROW
        self.allocation: i64 = NO_ROW
        self.region: i64 = NO_ROW


@final
class Tab:
    """Counters for the accesses that one site makes to one allocation in one region."""

    def __init__(self) -> None:
        self.counters: Final = new_counters()
        self.site: i64 = NO_ROW
        self.allocation: i64 = NO_ROW
        self.region: i64 = NO_ROW
        self.is_open = False


@final
class Ledger:
    """Every count goes to one row of each table, so each table adds up to the same totals.

    Only the metrics in `kept` have a column. A row is the index of its first count.
    """

    def __init__(self, kept: list[str]) -> None:
        self.kept = kept
        self.columns: Final = vec[i64](
            [kept.index(name) if name in kept else len(kept) for name in METRICS]
        )
        self.blank: Final = vec[i64]([0] * (len(kept) + 1))
        self.counts = vec[i64]()
        self.rows: Final[dict[Key, int]] = {}
        self.is_counting = True
        self.tabs: Final = [Tab() for _ in range(_N_TABS)]
        self.opened: Final = vec[i64]([0] * _N_TABS)
        self.n_opened: i64 = 0

    def row(self, table: str, name: str, file: str = "", line: int = 0) -> i64:
        key = (table, name, file, line)
        row = self.rows.get(key)
        if row is None:
            row = self.rows[key] = len(self.counts)
            self.counts = extend(self.counts, self.blank)
        return row

    def add(self, site: i64, allocation: i64, region: i64, metric: i64, n: i64) -> None:
        if self.is_counting:
            column, counts = self.columns[metric], self.counts
            counts[site + column] += n
            counts[allocation + column] += n
            counts[region + column] += n

    def tab(self, payer: Payer) -> Tab:
        """For a thread's next access. The thread gets the counts when the tabs are closed.

        Speed: the hardware counts straight into the tab, so an access needs no adding up.
        """
        site, allocation, region = payer.site, payer.allocation, payer.region
        i = (site * 0x9E3779B1 + allocation * 0x85EBCA6B) >> 12 & _N_TABS - 1
        tab = self.tabs[i]
        if not tab.is_open:
            tab.is_open = True
            self.opened[self.n_opened] = i
            self.n_opened += 1
        elif tab.site != site or tab.allocation != allocation or tab.region != region:
            self._empty(tab, payer)
        tab.site, tab.allocation, tab.region = site, allocation, region
        return tab

    def close_tabs(self, payer: Payer) -> None:
        for i in range(self.n_opened):
            tab = self.tabs[self.opened[i]]
            self._empty(tab, payer)
            tab.is_open = False
        self.n_opened = 0

    def clear(self) -> None:
        self.counts = vec[i64]([0] * len(self.counts))

    def tables(self) -> dict[str, list[list[object]]]:
        """Each row that has any count: the rest of its key, and then its counts."""
        tables: dict[str, list[list[object]]] = {SITES: [], ALLOCATIONS: [], REGIONS: []}
        for (table, name, file, line), row in self.rows.items():
            counts = [int(self.counts[row + i]) for i in range(len(self.kept))]
            if any(counts):
                tables[table].append([name, file, line, counts])
        return tables

    def _empty(self, tab: Tab, payer: Payer) -> None:
        counters, columns, counts = tab.counters, self.columns, self.counts
        site, allocation, region = tab.site, tab.allocation, tab.region
        own, seen = payer.counters, payer.seen
        for metric in range(i64(len(counters))):
            n = counters[metric]
            if n != 0:
                counters[metric] = 0
                own[metric] += n
                seen[metric] += n
                column = columns[metric]
                counts[site + column] += n
                counts[allocation + column] += n
                counts[region + column] += n
