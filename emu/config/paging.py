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
        "Which page is evicted. With `none`, committing takes frames at once.",
    )
    frames: int | None = key(
        OrWord("all", Integer(1), also="none"),
        "all",
        "A cap on resident pageable pages. `none` also removes it.",
    )
    swap: int | None = key(
        OrWord("unlimited", Size(0)), "unlimited", "Room for written pages that have no frame."
    )
    fault_cycles: int = key(Cycles(), 1000, "The handler's cost for each fault.")
    soft_fault_cycles: int = key(
        Cycles(),
        300,
        "Its cost for a resident page that the policy has hidden, as `live_list` does.",
    )
    entry_cycles: int = key(
        Cycles(),
        20,
        "For each page-table entry that `fork`, `munmap` or their kin must copy or change.",
    )
    huge: str = key(
        Choice("never", "madvise", "always"),
        "never",
        "When anonymous memory gets huge pages. With `madvise`, only where it asks.",
    )
    fault_around: int = key(
        Integer(1, 512),
        1,
        "A read fault in a file or shared memory maps this many pages, where they are in RAM.",
    )
    fill_through: str = key(
        Choice("none", "l1d", "l2", "l3"),
        "none",
        "The cache that is left holding a page which a fault has filled or copied.",
    )
    read_time: Duration = key(Time(0, 1 << 40), "200us", "Latency of reading a page.")
    write_time: Duration = key(Time(0, 1 << 40), "500us", "Latency of writing one.")
    bandwidth: int = key(
        Size(1), "20MiB", "Bytes a second. Each transfer also takes `page_size / bandwidth`."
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
