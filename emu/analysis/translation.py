"""How the MMU took an address: its fields, each TLB's set and tag, and each level of the walk."""

from typing import Any

from emu.base.document import to_node
from emu.base.events import Record
from emu.base.section import NOWHERE, Context
from emu.config.mmu import MmuConfig

TLBS = ("tlb", "itlb", "l2_tlb")


class Geometry:
    """`mmu` is that section of a run's config."""

    def __init__(self, mmu: dict[str, Any]) -> None:
        self.mmu = mmu
        shape = {key: mmu[key] for key in ("page_size", "address_bits", "levels", "table_bits")}
        config = MmuConfig.read(to_node(shape, NOWHERE), Context())
        self.page_shift = config.page_shift
        self.index_bits = config.index_bits

    def fields(self, address: int) -> list[Record]:
        """From the top bit down: the index into each level's table, then the offset."""
        names = [f"level {level}" for level in range(1, len(self.index_bits) + 1)]
        low = self.mmu["address_bits"]
        found = []
        for name, bits in zip([*names, "offset"], [*self.index_bits, self.page_shift], strict=True):
            low -= bits
            value = hex(address >> low & (1 << bits) - 1)
            found.append({"name": name, "high_bit": low + bits - 1, "low_bit": low, "value": value})
        return found

    def pages_of(self, access: Record) -> range:
        address = int(access["address"], 16)
        last = address + max(access["size"], 1) - 1
        return range(address >> self.page_shift, (last >> self.page_shift) + 1)

    def translations(self, access: Record, own: list[Record]) -> list[Record]:
        """For each page that an access touched, given the events that it logged on the way."""
        pages = list(self.pages_of(access))
        # The event of a huge page names its first small one.
        logged = {
            (event["event"], max(int(event["page"], 16), pages[0])): event["seq"]
            for event in own
            if "page" in event
        }
        if access.get("failed"):  # it stopped at the page that it could not have
            missed = [page for page in pages if any(page == other for _, other in logged)]
            pages = pages[: pages.index(missed[-1]) + 1] if missed else pages[:1]
        found = [self._translation(access, page, logged) for page in pages]
        walks = {walk["page"]: walk for walk in access.get("walks", ())}
        for each in found:
            if not each["lookups"][-1]["hit"]:
                refused = "failed" in access and each is found[-1]
                each["walk"] = self._levels(int(each["page"], 16), walks.get(each["page"]), refused)
        return found

    def _translation(self, access: Record, page: int, logged: dict[tuple[str, int], int]) -> Record:
        fetch = access["access"] not in ("read", "write", "modify") and self.mmu["itlb"] != "none"
        own_number = (page << self.page_shift) // access.get("page_size", self.mmu["page_size"])
        lookups = []
        for name in ("itlb" if fetch else "tlb", "l2_tlb"):
            tlb = self.mmu[name]
            if tlb == "none":
                continue
            n_sets = 1 if tlb["ways"] == "full" else tlb["entries"] // tlb["ways"]
            miss = logged.get((f"{name}.miss", page))
            place = {"set": own_number % n_sets, "tag": hex(own_number // n_sets), "sets": n_sets}
            lookups.append({"tlb": name, **place, "hit": miss is None, "miss": miss})
            if miss is None:
                break
        fault = logged.get(("page.fault", page)) or logged.get(("page.soft_fault", page))
        return {"page": hex(page), "lookups": lookups, "walk": [], "fault": fault}

    def _levels(self, page: int, walk: Record | None, refused: bool) -> list[Record]:
        """A run stored by release 0.1 has no record of its walks."""
        levels = [
            {"level": level, "index": field["value"], "entry": "not read" if walk else "unknown"}
            for level, field in enumerate(self.fields(page << self.page_shift)[:-1], 1)
        ]
        if walk is None:
            return levels
        for level in levels[: walk["cached"]]:
            level["entry"] = "cached"
        read = levels[walk["cached"] :][: len(walk["reads"])]
        for level, physical in zip(read, walk["reads"], strict=True):
            level |= {"entry": "valid", "physical": physical}
        if refused or not walk["valid"]:
            read[-1]["entry"] = "refused" if walk["valid"] else "invalid"
        return levels
