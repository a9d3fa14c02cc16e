# compiled
"""A stride prefetcher, with a table indexed by program counter (Chen and Baer, 1995)."""

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.plugins import Option
from emu.base.scalars import Integer, Size
from emu.vm.prefetcher import MAX_DEGREE, Prefetcher

_N_ROWS: Final = 1024
_LOW_BITS: Final = (1 << 56) - 1  # of an address: enough to find a stride
_NEVER: Final = -1 << 58  # too far from any block to be a stride away


@final
class Stride(Prefetcher):
    """It counts in whole blocks, so a walk by bytes has a stride of one."""

    summary: ClassVar[str] = (
        "When an instruction moves by the same step twice, fetches ahead of it."
    )
    options: ClassVar[dict[str, Option]] = {
        "degree": Option(Integer(1, MAX_DEGREE), 4, "How many steps ahead it keeps."),
        "max_stride": Option(Size(1), "1GiB", "The longest step that it follows."),
    }

    def __init__(self, block: i64, degree: int, max_stride: int) -> None:
        super().__init__(block)
        self.degree: i64 = degree
        self.shift: i64 = int(block).bit_length() - 1
        self.longest: i64 = max(min(max_stride, _LOW_BITS) // int(block), 1)
        self.latest: Final = vec[i64]([_NEVER] * _N_ROWS)
        self.strides: Final = vec[i64]([0] * _N_ROWS)

    def observe(self, address: u64, pc: u64, hit: bool) -> None:
        row = i64((pc ^ pc >> 10) & _N_ROWS - 1)
        number = i64(address & _LOW_BITS) >> self.shift
        stride = number - self.latest[row]
        if stride == 0:
            return
        if not hit and stride == self.strides[row] * (self.degree + 1):
            stride = self.strides[row]  # a TLB shows only misses: the first past those fetched
        if stride == self.strides[row] and -self.longest <= stride <= self.longest:
            # After a hit, all but the furthest have been asked for already.
            for ahead in range(self.degree if hit else 1, self.degree + 1):
                self.fetch(int(address) + int(ahead * stride << self.shift))
        self.latest[row] = number
        self.strides[row] = stride
