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
        "Lines in a set, or `full`. A cache with fewer lines than this has one set.",
    )
    line: int = key(LINE_SIZE, 64, "The bytes in a line.")
    cycles: int = key(Cycles(), 4, "Paid by each lookup, hit or miss.")
    line_cycles: int = key(
        Cycles(), 0, "Its bandwidth: the least time between two lines going in or out."
    )
    set_cycles: int = key(Cycles(), 0, "The least time between two misses in one set.")
    policy: Chosen = key(
        PluginKey(TLB_POLICIES, "lru"),
        "lru",
        "Which line of a full set is replaced. Any TLB policy will do.",
    )
    index: str = key(
        Choice("physical", "virtual"), "physical", "Which address gives a line its set and its tag."
    )
    write: str = key(
        Choice("back", "through"),
        "back",
        "`through` passes each write on at once, and loads no line for one that misses.",
    )
    prefetch: Chosen = key(
        PluginKey(PREFETCHERS, "none", optional=True),
        "none",
        "What fetches lines before they are asked for.",
    )
    shared: bool = key(Flag(), False, "Whether all cores have one between them.")
    classify: bool = key(
        Flag(), False, "Whether misses are classed as compulsory, capacity, conflict or coherence."
    )

    @property
    def n_lines(self) -> int:
        return self.size // self.line

    @property
    def n_ways(self) -> int:
        return min(self.ways or self.n_lines, self.n_lines)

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


class LastLevelConfig(CacheConfig):
    shared: bool = key(Flag(), True, "Whether all cores have one between them.")
    lifetime_cycles: int = key(
        Cycles(),
        0,
        "Other work, such as other virtual machines, brings in enough lines in this time to "
        "replace them all. With 0, there is none.",
    )

    def check(self, node: Map) -> None:
        super().check(node)
        if self.lifetime_cycles and self.policy.name not in ("lru", "fifo"):
            message = "lifetime_cycles needs the policy lru or fifo; choose one, or set it to 0"
            raise InputError(node.where("lifetime_cycles", "policy"), message)


class Caches(Section):
    l1i: CacheConfig | None = key(
        Nested(CacheConfig, optional=True), "none", "A first level for fetches."
    )
    l1d: CacheConfig | None = key(
        Nested(CacheConfig, optional=True),
        "none",
        "The first level for data. Without an `l1i`, it serves fetches too.",
    )
    l2: CacheConfig | None = key(
        Nested(CacheConfig, optional=True), "none", "A second level, for both."
    )
    l3: LastLevelConfig | None = key(
        Nested(LastLevelConfig, optional=True), "none", "A third level."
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
