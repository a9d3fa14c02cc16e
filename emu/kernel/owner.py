"""A process, as the objects that it has handles to see it."""

from typing import Any

from emu.kernel.addresses import AddressMap
from emu.kernel.attachments import Attachments
from emu.vm.spaces.space import AddressSpace


class Owner(Attachments):
    space: AddressSpace

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.addresses = AddressMap()
        self.n_chunks = 0
        self.heaps: dict[Any, None] = {}  # each UserHeap that is open
