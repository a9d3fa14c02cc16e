import tracemalloc
from contextlib import closing
from pathlib import Path

from emu.traces.blocks import AccessBlocks, write_accesses
from emu.vm.access import READ, SIZE_SHIFT, WRITE, Batch, Source

TOP = 2**64 - 1


class Descending(Source):
    def __init__(self):
        self.n = 0

    def fill(self, batch):
        for _ in range(10_000):
            self.n += 1
            batch.add(TOP - self.n, 1, READ)
        return self.n < 100_000


def test_blocks_come_back_in_order_and_in_constant_memory():
    with open("blocks", "wb") as file:
        write_accesses(Descending(), file)
    batch, n = Batch(), 0
    tracemalloc.start()
    with closing(AccessBlocks(Path("blocks"))) as blocks:
        while blocks.fill(batch):
            assert batch.addresses[0] == TOP - n - 1
            n += batch.count
            assert batch.addresses[batch.count - 1] == TOP - n
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n == 100_000
    assert 64_000 < peak < 400_000  # one block, of the 1.6 MB in all


def test_an_access_too_large_for_its_attributes_is_split():
    batch = Batch()
    batch.add(4096, 40 << 20, WRITE)
    made = [(batch.addresses[i], batch.attributes[i] >> SIZE_SHIFT) for i in range(batch.count)]
    assert made == [(4096, 16 << 20), (4096 + (16 << 20), 16 << 20), (4096 + (32 << 20), 8 << 20)]
