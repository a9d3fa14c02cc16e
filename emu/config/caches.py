"""The `caches` section."""

from itertools import pairwise

from emu.base.document import Map
from emu.base.errors import InputError
from emu.base.plugins import Chosen
from emu.base.scalars import Choice, Cycles, Flag, Integer, OrWord, Size
from emu.base.section import Nested, Section, key
from emu.base.units import format_size
from emu.config.mmu import PREFETCHERS, TLB_POLICIES
from emu.config.plugin_key import PluginKey

MAX_LINES = 1 << 24  # in all the caches of all cores
LINE_SIZE = Size(2, 1 << 20, power_of_two=True)


class CacheConfig(Section):
    size: int = key(Size(2, 1 << 32), ..., "How many bytes it holds.")
    ways: int | None = key(
        OrWord("full", Integer(1, 1 << 20)),
        8,
        "How many lines are in a set, or `full` for a fully associative cache. A cache with "
        "fewer lines than this has one set.",
    )
    line: int = key(LINE_SIZE, 64, "The bytes in a line.")
    cycles: int = key(Cycles(), 4, "The cycles for each lookup, whether it hits or misses.")
    line_cycles: int = key(
        Cycles(),
        0,
        "The cache's bandwidth, as the fewest cycles between two lines going in or out.",
    )
    set_cycles: int = key(
        Cycles(),
        0,
        "The fewest cycles between two misses in the same set, or a multiple of 4 KiB apart.",
    )
    policy: Chosen = key(
        PluginKey(TLB_POLICIES, "lru"),
        "lru",
        "The policy that chooses which line of a full set is replaced. Caches and TLBs have the "
        "same policies.",
    )
    index: str = key(
        Choice("physical", "virtual"),
        "physical",
        "Whether the `physical` or the `virtual` address gives a line its set and its tag.",
    )
    write: str = key(
        Choice("back", "through"),
        "back",
        "With `back`, a write stays in the cache until its line is replaced. With `through`, it "
        "goes on to the next level at once, and loads no line if it misses.",
    )
    prefetch: Chosen = key(
        PluginKey(PREFETCHERS, "none", optional=True),
        "none",
        "The prefetcher, which fetches lines before the program asks for them.",
    )
    shared: bool = key(
        Flag(), False, "Whether all cores share one cache. If not, each has its own."
    )
    classify: bool = key(
        Flag(),
        False,
        "Whether to count each miss as a compulsory, capacity, conflict or coherence miss.",
    )

    @property
    def n_lines(self) -> int:
        return self.size // self.line

    @property
    def n_ways(self) -> int:
        return min(self.ways or self.n_lines, self.n_lines)

    @property
    def n_own_ways(self) -> int:
        return self.n_ways

    @property
    def n_sets(self) -> int:
        return self.n_lines // self.n_ways

    def check(self, node: Map) -> None:
        size, line = format_size(self.size), format_size(self.line)
        if self.size % self.line:
            message = f"{size} is not a whole number of lines of {line}; change size or line"
            raise InputError(node.where("size", "line"), message)
        if self.n_lines % self.n_ways:
            fitting = [n for n in range(1, min(self.n_lines, 32) + 1) if self.n_lines % n == 0]
            raise InputError(
                node.where("size", "line", "ways"),
                f"{self.n_lines:,} lines do not divide into sets of {self.ways} ways; "
                f"set ways to {', '.join(map(str, fitting))} or full",
            )


class DataCacheConfig(CacheConfig):
    set_write_cycles: int = key(
        Cycles(),
        0,
        "Like `set_cycles`, after a miss that replaces a dirty line, if that is longer.",
    )
    bank_cycles: int = key(
        Cycles(),
        0,
        "The fewest cycles between two misses that are a multiple of eight lines apart, and so go "
        "to the same bank of the next level.",
    )


class LastLevelConfig(CacheConfig):
    shared: bool = key(Flag(), True, "Whether all cores share one cache. If not, each has its own.")
    lifetime_cycles: int = key(
        Cycles(),
        0,
        "Models other programs that share this cache: in this many cycles, they bring in enough "
        "lines to replace all that it holds for this one. With 0, there are none.",
    )

    others_ways: int = key(
        Integer(0, 1 << 20), 0, "How many ways of each set other programs keep for themselves."
    )

    @property
    def n_own_ways(self) -> int:
        return self.n_ways - self.others_ways

    def check(self, node: Map) -> None:
        super().check(node)
        if self.n_own_ways < 1:
            message = f"others_ways leaves none of the {self.n_ways} ways; make it fewer"
            raise InputError(node.where("others_ways", "ways"), message)
        if self.lifetime_cycles and self.policy.name not in ("lru", "fifo"):
            message = "lifetime_cycles needs the policy lru or fifo; choose one, or set it to 0"
            raise InputError(node.where("lifetime_cycles", "policy"), message)


class Caches(Section):
    l1i: CacheConfig | None = key(
        Nested(CacheConfig, optional=True), "none", "A first-level cache for instruction fetches."
    )
    l1d: DataCacheConfig | None = key(
        Nested(DataCacheConfig, optional=True),
        "none",
        "A first-level cache for data. Without an `l1i`, it serves instruction fetches too.",
    )
    l2: CacheConfig | None = key(
        Nested(CacheConfig, optional=True),
        "none",
        "A second-level cache, for both instructions and data.",
    )
    l3: LastLevelConfig | None = key(
        Nested(LastLevelConfig, optional=True), "none", "A third-level cache."
    )

    def levels(self) -> dict[str, CacheConfig]:
        """Those that there are, from the top."""
        return {name: level for name in self.keys if (level := getattr(self, name))}

    def check(self, node: Map) -> None:
        levels = self.levels()
        if self.l1i is not None and self.l1i.write != "back":
            raise InputError(node.where("l1i"), "nothing writes to l1i; remove its `write`")
        for first in ("l1i", "l1d"):
            way_down = [name for name in (first, "l2", "l3") if name in levels]
            for upper, lower in pairwise(way_down):
                if problem := _mismatch(levels[upper], levels[lower]):
                    raise InputError(node.where(upper, lower), problem.format(upper, lower))


def _mismatch(upper: CacheConfig, lower: CacheConfig) -> str:
    if upper.line > lower.line:
        return "the lines of {1} are shorter than those of {0}; make them at least as long"
    if upper.shared and not lower.shared:
        return "{0} is shared, so {1} must be too; set its `shared` to true"
    if upper.index == "physical" and lower.index == "virtual":
        return "{1} cannot be virtual below a physical {0}; make both virtual, or {1} physical"
    return ""
