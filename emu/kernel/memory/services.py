"""What chunks and heaps need of the rest of the kernel."""

from emu.heap.registry import HeapRegistry
from emu.kernel.addresses import AddressMap
from emu.kernel.model import MemoryModel
from emu.kernel.objects import ObjectTable
from emu.kernel.sched.scheduler import Scheduler
from emu.vm.memory import VirtualMemory


class MemoryServices:
    def __init__(
        self, vm: VirtualMemory, model: MemoryModel, scheduler: Scheduler, objects: ObjectTable
    ) -> None:
        self.config = vm.config
        self.log = vm.log
        self.vm = vm
        self.model = model
        self.scheduler = scheduler
        self.objects = objects
        self.addresses = AddressMap()  # of the zones that are common to all processes
        self.heaps = HeapRegistry()
        self.n_heap_contentions = 0
