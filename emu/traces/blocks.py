# compiled
"""A parsed trace, as a file of blocks that are copied straight into a batch's vectors:

    | count | number of vectors | count words of each vector |     8 bytes each, in the host's order

It must be compiled along with the batches, since setting a compiled class's `vec` attribute from
interpreted code leaks the vector.
"""

import sys
from pathlib import Path
from typing import IO, Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.errors import InvariantError
from emu.traces.operations import Operations, OperationSource
from emu.vm.access import Batch, Source

# Speed: each block makes new vectors. Were they larger, malloc would get fresh pages for each.
_BLOCK: Final = 4096
_MOST_VECTORS: Final = 4


def write_accesses(source: Source, file: IO[bytes]) -> None:
    batch, more = Batch(), True
    while more:
        batch.clear()
        more = source.fill(batch)
        vectors: list[Any] = [batch.addresses, batch.attributes, batch.pcs]
        _write(file, batch.count, vectors if batch.has_pcs else vectors[:2])


def write_operations(source: OperationSource, file: IO[bytes]) -> None:
    batch, more = Operations(), True
    while more:
        batch.clear()
        more = source.fill(batch)
        _write(file, batch.count, [batch.kinds, batch.slots, batch.sizes, batch.lines])


def _write(file: IO[bytes], count: int, vectors: list[Any]) -> None:
    for start in range(0, count, _BLOCK):
        end = min(start + _BLOCK, count)
        file.writelines([n.to_bytes(8, sys.byteorder) for n in (end - start, len(vectors))])
        file.writelines([memoryview(vector)[start:end] for vector in vectors])


@final
class _BlockFile:
    def __init__(self, path: Path) -> None:
        self.file = path.open("rb", buffering=0)
        self.buffer: Any = memoryview(bytearray(8 * _MOST_VECTORS * _BLOCK))

    def read(self) -> list[Any]:
        """The bytes of the next block's vectors, which last until the next call. [] at the end."""
        header = self.file.read(16)
        n_bytes = 8 * int.from_bytes(header[:8], sys.byteorder)
        n_vectors = int.from_bytes(header[8:], sys.byteorder)
        if self.file.readinto(self.buffer[: n_bytes * n_vectors]) != n_bytes * n_vectors:
            raise InvariantError(f"{self.file.name} was cut short while it was in use")
        return [self.buffer[i * n_bytes : (i + 1) * n_bytes] for i in range(n_vectors)]


@final
class AccessBlocks(Source):
    """It fills only an empty batch."""

    def __init__(self, path: Path) -> None:
        self.blocks = _BlockFile(path)

    def fill(self, batch: Batch) -> bool:
        vectors = self.blocks.read()
        if vectors:
            batch.addresses = vec[u64](vectors[0].cast("Q"))
            batch.attributes = vec[i64](vectors[1].cast("q"))
            batch.count = len(batch.addresses)
            batch.has_pcs = len(vectors) > 2
            if batch.has_pcs or len(batch.pcs) < batch.count:
                batch.pcs = vec[u64](vectors[-1].cast("Q"))
        return bool(vectors)

    def close(self) -> None:
        self.blocks.file.close()


@final
class OperationBlocks(OperationSource):
    def __init__(self, path: Path) -> None:
        self.blocks = _BlockFile(path)

    def fill(self, batch: Operations) -> bool:
        vectors = self.blocks.read()
        if vectors:
            batch.kinds = vec[i64](vectors[0].cast("q"))
            batch.slots = vec[i64](vectors[1].cast("q"))
            batch.sizes = vec[i64](vectors[2].cast("q"))
            batch.lines = vec[i64](vectors[3].cast("q"))
            batch.count = len(batch.kinds)
        return bool(vectors)

    def close(self) -> None:
        self.blocks.file.close()
