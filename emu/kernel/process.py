"""User processes and threads, and the memory that each is given."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from emu.base.codes import NO_MEMORY, NOT_FOUND
from emu.base.errors import GuestError
from emu.heap.arena import round_up
from emu.kernel import priorities
from emu.kernel.attachments import Attachments
from emu.kernel.chunk import CODE_RIGHTS, DATA_RIGHTS, Chunk
from emu.kernel.exits import PENDING
from emu.kernel.images import ProcessImage, ThreadImage
from emu.kernel.model import Zone
from emu.kernel.thread import Thread, Timer
from emu.kernel.user_heap import UserHeap

if TYPE_CHECKING:
    from emu.kernel.kernel import Kernel

GUARD_BYTES = 8192
STACK_BYTE = 0x29


class Process(Attachments):
    """Made by the kernel server. A failure leaves nothing behind; `resources` undoes a success."""

    def __init__(self, kernel: "Kernel", image: ProcessImage) -> None:
        super().__init__()
        self.kernel = kernel
        self.image = image
        self.name = image.name
        self.priority = image.priority
        self.threads: dict[str, UserThread] = {}  # those not yet reaped
        self.pending_starts: list[Timer] = []
        self.exit = PENDING
        asids = kernel.config.mmu.asids
        if kernel.model.uses_asids and len(kernel.vm.spaces) >= asids - 1:
            raise GuestError(NO_MEMORY, f"all {asids} ASIDs are in use")
        with ExitStack() as undo:
            undo.callback(kernel.heap.free, kernel.heap.alloc("process"))
            self.space = kernel.vm.create_space(self.name)
            undo.callback(kernel.vm.destroy_space, self.space)
            if image.flat:
                kernel.vm.make_flat(self.space, image.preset)
            self.code = self._chunk(undo, "code", kernel.model.code, image.code_size, CODE_RIGHTS)
            self.data = self._chunk(undo, "data", kernel.model.data, image.data_size, DATA_RIGHTS)
            if self.data is not None:
                self.data.store.content.fill(0, image.data_size, 0)
            self.resources = undo.pop_all()

    def _chunk(
        self, undo: ExitStack, role: str, zone: Zone, size: int, rights: int
    ) -> Chunk | None:
        if size == 0:
            return None
        chunk = Chunk(self.kernel, f"{self.name}/{role}", self.space, zone, size, rights)
        undo.callback(chunk.close)
        chunk.commit(0, size)
        return chunk


class UserThread(Attachments):
    """Made by the kernel server, like a process. Outside a flat process it has one chunk:

    | guard, never committed | stack, growing down | its own heap, growing up ...
    """

    def __init__(self, process: Process, image: ThreadImage, heap: UserHeap | None) -> None:
        super().__init__()
        self.kernel = process.kernel
        self.process = process
        self.image = image
        self.name = image.name
        level = priorities.level(process.priority, image.priority)
        self.thread = Thread(image.name, level, process.space)
        self.exit = PENDING
        self.on_exit: list[Callable[[], object]] = []  # called in the dying thread, last first
        self.heap: UserHeap | None = None  # the one that it started with
        self.stack_base = self.stack_top = 0
        with ExitStack() as undo:
            undo.callback(self.kernel.heap.free, self.kernel.heap.alloc("thread"))
            if not process.image.flat:
                self._give_memory(undo, heap or self._shared_heap())
            self.resources = undo.pop_all()

    def _shared_heap(self) -> UserHeap | None:
        if self.image.shares is None:
            return None
        for other in self.process.threads.values():
            if other.heap and self.image.shares in (other.name, other.heap.heap.name):
                return other.heap
        raise GuestError(NOT_FOUND, f"{self.image.shares} has no heap to share at this time")

    def _give_memory(self, undo: ExitStack, shared: UserHeap | None) -> None:
        kernel, page_size = self.kernel, self.kernel.vm.page_size
        guard = round_up(GUARD_BYTES, page_size)
        stack_end = guard + round_up(self.image.stack_size, page_size)
        size = stack_end + (0 if shared else self.image.heap.max)
        chunk = Chunk(kernel, self.name, self.process.space, kernel.model.data, size, DATA_RIGHTS)
        undo.callback(chunk.close)
        chunk.commit(guard, stack_end)
        undo.callback(chunk.decommit, guard, stack_end)
        chunk.store.content.fill(
            stack_end - self.image.stack_size, self.image.stack_size, STACK_BYTE
        )
        self.stack_base, self.stack_top = chunk.base + guard, chunk.base + stack_end
        if shared:
            shared.access_count += 1
        heap = self.heap = shared or UserHeap(kernel, self.name, chunk, stack_end, self.image.heap)
        undo.callback(heap.close)
        self.on_exit.append(lambda: heap.unlock(self.thread))
