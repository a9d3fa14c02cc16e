# compiled
"""What a prefetcher is. It only names addresses: its cache or TLB does the rest."""

from typing import ClassVar, Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr, u64

from emu.base.plugins import Option

MAX_DEGREE: Final = 64


@mypyc_attr(allow_interpreted_subclasses=True)
class Prefetcher:
    """`block` is the size in bytes of what it fetches: a cache's line, or a TLB's page."""

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}

    def __init__(self, block: i64) -> None:
        self.block = block
        self.wanted: Final = vec[u64]([0] * MAX_DEGREE)
        self.n_wanted: i64 = 0

    def observe(self, address: u64, pc: u64, hit: bool) -> None:
        """An access to this virtual address has missed, or is the first `hit` on a line that was
        prefetched. `pc` is 0 where it is not known."""
        raise NotImplementedError

    def fetch(self, address: int) -> None:
        """Ask for the block at a virtual address. One `observe` can ask for MAX_DEGREE."""
        if self.n_wanted < MAX_DEGREE and address >= 0 and address >> 64 == 0:
            self.wanted[self.n_wanted] = address
            self.n_wanted += 1

    def ask(self, address: u64, pc: u64, hit: bool) -> i64:
        """Show it an access, and return how many addresses it has put in `wanted`."""
        self.n_wanted = 0
        self.observe(address, pc, hit)
        return self.n_wanted
