"""The `mmu` section: page tables and TLBs."""

from emu.base.document import Map
from emu.base.errors import InputError
from emu.base.plugins import Chosen, Family
from emu.base.scalars import Choice, Cycles, Integer, OrWord, Size
from emu.base.section import Nested, Section, key
from emu.base.units import format_size
from emu.config.plugin_key import PluginKey

TLB_POLICIES = Family(
    "TLB policy",
    "emu.vm.tlb_policies",
    "emu.vm.tlb_policy:TlbPolicy",
    "emu.vm.contracts:TlbPolicyContract",
)
PREFETCHERS = Family(
    "prefetcher",
    "emu.vm.prefetchers",
    "emu.vm.prefetcher:Prefetcher",
    "emu.vm.contracts:PrefetcherContract",
)


class TlbConfig(Section):
    entries: int = key(Integer(1, 1 << 20), 64, "How many translations the TLB holds.")
    ways: int | None = key(
        OrWord("full", Integer(1, 1 << 20)),
        2,
        "How many entries are in a set, or `full` for a fully associative TLB. A page goes to "
        "set `page % (entries / ways)`.",
    )
    policy: Chosen = key(
        PluginKey(TLB_POLICIES, "lru"),
        "lru",
        "The policy that chooses which entry of a full set is replaced.",
    )
    hit_cycles: int = key(Cycles(), 1, "The cycles for each lookup, whether it hits or misses.")
    prefetch: Chosen = key(
        PluginKey(PREFETCHERS, "none", optional=True),
        "none",
        "The prefetcher, which watches the TLB's misses and loads entries before they are needed.",
    )

    def check(self, node: Map) -> None:
        if self.ways is not None and self.entries % self.ways:
            fitting = [n for n in range(1, min(self.entries, 64) + 1) if self.entries % n == 0]
            raise InputError(
                node.where("entries", "ways"),
                f"{self.entries} entries do not divide into sets of {self.ways} ways; "
                f"set ways to {', '.join(map(str, fitting))} or full",
            )


class MmuConfig(Section):
    page_size: int = key(
        Size(16, 1 << 30, power_of_two=True),
        "4KiB",
        "The size of a page: any power of two from 16 B to 1 GiB.",
    )
    address_bits: int = key(
        Integer(8, 64),
        32,
        "The bits in a virtual address. Below 32, processes need `layout: flat`.",
    )
    levels: int = key(Integer(1, 6), 2, "How many levels the page table has.")
    table_bits: int | None = key(
        OrWord("none", Integer(1, 59)),
        "none",
        "How many bits of the page number index each level below the top. The top level gets "
        "the rest, and is dropped if none are left. `none` shares the bits out evenly.",
    )
    walk_cycles: int = key(Cycles(), 30, "The cycles for each page-table entry that a walk reads.")
    walk_through: str = key(
        Choice("none", "l1d", "l2"),
        "none",
        "The cache through which a walk reads its entries. That cache's cost is added to "
        "`walk_cycles`.",
    )
    walk_cache: int | None = key(
        OrWord("none", Integer(1, 1 << 16)),
        "none",
        "How many entries of the upper page tables each core remembers, so that a walk need not "
        "read them.",
    )
    asids: int = key(
        Integer(0, 1 << 16),
        256,
        "How many ASIDs there are. An ASID tags a TLB entry with its process. With 0, each "
        "switch to another process flushes the TLBs.",
    )
    flush_cycles: int = key(Cycles(), 50, "The cycles to flush a core's TLBs.")
    shootdown_cycles: int = key(
        Cycles(),
        500,
        "The cycles to make one other core drop TLB entries. The core that asks pays them.",
    )
    tlb: TlbConfig = key(
        Nested(TlbConfig), {}, "The first-level TLB. With an `itlb`, it serves data only."
    )
    itlb: TlbConfig | None = key(
        Nested(TlbConfig, optional=True), "none", "A first-level TLB for instruction fetches."
    )
    l2_tlb: TlbConfig | None = key(
        Nested(TlbConfig, optional=True),
        "none",
        "A second-level TLB, for both instructions and data.",
    )

    @property
    def page_shift(self) -> int:
        return self.page_size.bit_length() - 1

    @property
    def word_size(self) -> int:
        return 8 if self.address_bits > 32 else 4

    @property
    def index_bits(self) -> list[int]:
        """The bits of the page number that index each level, from the top."""
        total = self.address_bits - self.page_shift
        if self.table_bits is None:
            share, extra = divmod(total, self.levels)
            return [share + (level < extra) for level in range(self.levels)]
        lower = [self.table_bits] * min(self.levels - 1, (total - 1) // self.table_bits)
        return [total - sum(lower), *lower]

    def check(self, node: Map) -> None:
        total = self.address_bits - self.page_shift
        space = f"{self.address_bits}-bit addresses with {format_size(self.page_size)} pages"
        if total < 1:
            raise InputError(
                node.where("page_size", "address_bits"),
                f"{space} leave no bits for a page number; lower page_size or raise address_bits",
            )
        if min(self.index_bits) < 1:
            raise InputError(
                node.where("page_size", "address_bits", "levels"),
                f"{space} leave {total} bits of page number, too few for {self.levels} levels; "
                "lower levels",
            )
        if self.walk_cache is not None and len(self.index_bits) == 1:
            raise InputError(
                node.where("walk_cache", "levels"),
                "mmu.walk_cache has no effect on a table of one level; set it to none",
            )
        if self.asids == 1:
            raise InputError(node.where("asids"), "the kernel takes one ASID; write 0, 2 or more")
