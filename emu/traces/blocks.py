# compiled
"""A parsed trace, as a file of blocks that are copied straight into a `Batch`:

    | count | count addresses | count attributes |      each 8 bytes, in the host's byte order

It must be compiled along with `Batch`, since setting a compiled class's `vec` attribute from
interpreted code leaks the vector.
"""

import sys
from pathlib import Path
from typing import IO, Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.errors import InvariantError
from emu.vm.access import Batch, Source

# Speed: each block makes new vectors. Were they larger, malloc would get fresh pages for each.
_BLOCK: Final = 4096


def write_blocks(source: Source, file: IO[bytes]) -> None:
    batch, more = Batch(), True
    while more:
        batch.clear()
        more = source.fill(batch)
        count = int(batch.count)
        for start in range(0, count, _BLOCK):
            end = min(start + _BLOCK, count)
            file.write((end - start).to_bytes(8, sys.byteorder))
            file.write(memoryview(batch.addresses)[start:end])
            file.write(memoryview(batch.attributes)[start:end])


@final
class Blocks(Source):
    def __init__(self, path: Path) -> None:
        self.file = path.open("rb", buffering=0)
        self.buffer: Any = memoryview(bytearray(16 * _BLOCK))

    def fill(self, batch: Batch) -> bool:
        count = int.from_bytes(self.file.read(8), sys.byteorder)
        if count:
            block = self.buffer[: 16 * count]
            if self.file.readinto(block) != 16 * count:
                raise InvariantError(f"{self.file.name} was cut short while it was in use")
            batch.addresses = vec[u64](block[: 8 * count].cast("Q"))
            batch.attributes = vec[i64](block[8 * count :].cast("q"))
            batch.count = count
        return count > 0

    def close(self) -> None:
        self.file.close()
