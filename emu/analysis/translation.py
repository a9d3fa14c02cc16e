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
        lookups = []
        for name in ("itlb" if fetch else "tlb", "l2_tlb"):
            tlb = self.mmu[name]
            if tlb == "none":
                continue
            n_sets = 1 if tlb["ways"] == "full" else tlb["entries"] // tlb["ways"]
            miss = logged.get((f"{name}.miss", page))
            place = {"set": page % n_sets, "tag": hex(page // n_sets), "sets": n_sets}
            lookups.append({"tlb": name, **place, "hit": miss is None, "miss": miss})
            if miss is None:
                break
        fault = logged.get(("page.fault", page)) or logged.get(("page.soft_fault", page))
        return {"page": hex(page), "lookups": lookups, "walk": [], "fault": fault}

    def _add_walks(self, access: Record, walked: list[Record]) -> None:
        """The log has only the walks' cycles. Where they cannot tell, an entry is `unknown`."""
        levels, cost = len(self.index_bits), self.mmu["walk_cycles"]
        cached = self.mmu.get("walk_cache", "none") != "none"
        n_reads = access["parts"].get("walk", 0) // cost if cost else None
        failed = walked[-1:] if access.get("failed") else []
        stopped = [each for each in walked if each["fault"] or each in failed]
        for each in walked:
            entries = ["unknown"] * levels
            if not cached and (each not in stopped or n_reads == levels * len(walked)):
                entries = ["valid"] * levels
            elif not cached and n_reads is not None and len(stopped) == 1:
                depth = n_reads - levels * (len(walked) - 1)
                entries = ["valid"] * (depth - 1) + ["invalid"] + ["not read"] * (levels - depth)
            elif n_reads is not None and len(walked) == 1 and not stopped:
                entries = ["cached"] * (levels - n_reads) + ["valid"] * n_reads
            if each in stopped and entries[-1] == "valid":
                entries[-1] = "invalid" if each["fault"] else "refused"
            indexes = self.fields(int(each["page"], 16) << self.page_shift)
            each["walk"] = [
                {"level": level, "index": index["value"], "entry": entry}
                for level, (index, entry) in enumerate(zip(indexes, entries, strict=False), 1)
            ]
