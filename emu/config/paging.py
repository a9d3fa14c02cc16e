"""The `paging` section: demand paging and the swap device."""

from emu.base.document import Map
from emu.base.errors import InputError
from emu.base.plugins import Chosen, Family
from emu.base.scalars import Choice, Cycles, Integer, OrWord, Size, Time
from emu.base.section import Section, key
from emu.base.units import Duration
from emu.config.plugin_key import PluginKey

POLICIES = Family(
    "replacement policy",
    "emu.vm.policies",
    "emu.vm.policy:Policy",
    "emu.vm.contracts:PolicyContract",
)


class Paging(Section):
    policy: Chosen = key(
        PluginKey(POLICIES, "none", optional=True),
        "none",
        "The replacement policy, which chooses the page to evict. With `none`, nothing is "
        "evicted, and a chunk's pages get their frames as soon as they are committed.",
    )
    frames: int | None = key(
        OrWord("all", Integer(1), also="none"),
        "all",
        "The most frames that evictable pages may hold at once. `all` or `none` leaves only the "
        "limit of `memory.ram`.",
    )
    swap: int | None = key(
        OrWord("unlimited", Size(0)),
        "unlimited",
        "The size of swap, which holds the pages that were written to and then evicted.",
    )
    fault_cycles: int = key(
        Cycles(), 1000, "The cycles that the kernel takes to handle a page fault."
    )
    soft_fault_cycles: int = key(
        Cycles(),
        300,
        "The cycles for a soft fault: one on a page that is still in RAM, but that the policy "
        "unmapped to see if it is in use. `live_list` does that.",
    )
    entry_cycles: int = key(
        Cycles(),
        20,
        "The cycles for each page-table entry that a call such as `fork` or `munmap` copies or "
        "changes.",
    )
    huge: str = key(
        Choice("never", "madvise", "always"),
        "never",
        "When memory that is not from a file gets huge pages: `never`, `always`, or only where "
        "`madvise` asks for them.",
    )
    fault_around: int = key(
        Integer(1, 512),
        1,
        "On a read fault in a file or in shared memory, up to this many nearby pages are "
        "mapped, if they are already in RAM.",
    )
    fill_through: str = key(
        Choice("none", "l1d", "l2", "l3"),
        "none",
        "When a fault fills or copies a page, the page's lines are left in this cache.",
    )
    read_time: Duration = key(
        Time(0, 1 << 40), "200us", "How long the disk takes to start reading a page."
    )
    write_time: Duration = key(
        Time(0, 1 << 40), "500us", "How long the disk takes to start writing a page."
    )
    bandwidth: int = key(
        Size(1),
        "20MiB",
        "The bytes that the disk moves in a second. Each read or write also takes `page_size / "
        "bandwidth`.",
    )

    def check(self, node: Map) -> None:
        if self.policy.kind is not None:
            return
        for name, default in (("frames", "all"), ("swap", "unlimited")):
            if getattr(self, name) is not None:
                raise InputError(
                    node.where(name, "policy"),
                    f"paging.{name} has no effect under policy none; "
                    f"choose a paging.policy such as lru, or set {name} to {default}",
                )
