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
        logged = {(e["event"], int(e["page"], 16)): e["seq"] for e in own if "page" in e}
        pages = list(self.pages_of(access))
        if access.get("failed"):  # it stopped at the page that it could not have
            missed = [page for page in pages if any(page == other for _, other in logged)]
            pages = pages[: pages.index(missed[-1]) + 1] if missed else pages[:1]
        found = [self._translation(access, page, logged) for page in pages]
        self._add_walks(access, [each for each in found if not each["lookups"][-1]["hit"]])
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

    def _add_walks(self, access: Record, walked: list[Record]) -> None:
        """The log has the cycles of all an access's walks together, and each is told from that."""
        levels, cost = len(self.index_bits), self.mmu["walk_cycles"]
        n_reads = access["parts"].get("walk", 0) // cost if cost else None
        endings = ["invalid" if each["fault"] else "valid" for each in walked]
        if access.get("failed") and endings[-1:] == ["valid"]:
            endings[-1] = "refused"
        # Only a walk that ends at a valid entry for a small page is sure to have read every level.
        unsure = [ending != "valid" or "page_size" in access for ending in endings]
        cached = self.mmu.get("walk_cache", "none") != "none"
        for each, ending, is_unsure in zip(walked, endings, unsure, strict=True):
            depth = skipped = 0
            if n_reads == levels * len(walked) or not (cached or is_unsure):
                depth = levels
            elif n_reads is not None and not cached and sum(unsure) == 1:
                depth = n_reads - levels * (len(walked) - 1)
            elif n_reads is not None and len(walked) == 1 and not is_unsure:
                depth, skipped = levels, levels - n_reads
            entries = ["cached"] * skipped + ["valid"] * (depth - skipped - 1) + [ending]
            entries = entries + ["not read"] * (levels - depth) if depth else ["unknown"] * levels
            indexes = self.fields(int(each["page"], 16) << self.page_shift)
            each["walk"] = [
                {"level": level, "index": index["value"], "entry": entry}
                for level, (index, entry) in enumerate(zip(indexes, entries, strict=False), 1)
            ]
