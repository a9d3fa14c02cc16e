# compiled
"""Prefetch on a miss (Smith, 1982)."""

from typing import ClassVar, final

from mypy_extensions import i64, u64

from emu.base.plugins import Option
from emu.base.scalars import Integer
from emu.vm.prefetcher import MAX_DEGREE, Prefetcher


@final
class NextLine(Prefetcher):
    summary: ClassVar[str] = "After a miss, fetches the lines or pages that follow."
    options: ClassVar[dict[str, Option]] = {
        "degree": Option(Integer(1, MAX_DEGREE), 1, "How many it fetches.")
    }

    def __init__(self, block: i64, degree: int) -> None:
        super().__init__(block)
        self.degree = degree

    def observe(self, address: u64, pc: u64, hit: bool) -> None:
        if not hit:
            for ahead in range(1, self.degree + 1):
                self.fetch(int(address) + ahead * int(self.block))
