"""User processes and threads, and the memory that each is given."""

from collections.abc import Callable
from contextlib import ExitStack
from itertools import count

from emu.base.codes import ARGUMENT, NO_MEMORY, TOO_BIG
from emu.base.errors import GuestError
from emu.base.units import format_size
from emu.config.heap import HeapConfig
from emu.heap.arena import round_up
from emu.kernel.attachments import Attachments
from emu.kernel.bounds import HEAPS, Bounds
from emu.kernel.ipc.caller import Caller
from emu.kernel.memory.chunk import CODE_RIGHTS, DATA_RIGHTS, NEW_BYTE, Chunk
from emu.kernel.memory.services import MemoryServices
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.model import Zone
from emu.kernel.objects import Handles
from emu.kernel.owner import Owner
from emu.kernel.process.exits import PENDING, Exit, ThreadObject
from emu.kernel.process.images import ProcessImage, ThreadImage
from emu.kernel.sched import priorities
from emu.kernel.sched.locks import set_own_priority
from emu.kernel.sched.thread import Thread
from emu.kernel.sched.timers import Timer
from emu.vm.fork import fork
from emu.vm.presets import load_presets, load_tlbs, make_flat

GUARD_BYTES = 8192
MIN_STACK = 512
STACK_BYTE = 0x29


class Process(Owner):
    """Made by the kernel server. A failure leaves nothing behind; `resources` undoes a success."""

    def __init__(
        self,
        kernel: Attachments,
        memory: MemoryServices,
        bounds: Bounds,
        image: ProcessImage,
        parent: "Process | None",
    ) -> None:
        super().__init__(image.name)
        self.kernel = kernel  # only for higher layers; see `kernel_of`
        self.memory = memory
        self.bounds = bounds
        self.image = image
        self.priority = image.priority
        self.threads: dict[str, UserThread] = {}  # those not yet reaped
        self.pending_starts: dict[str, Timer] = {}  # by thread
        self.exit = PENDING
        self.unresumed: dict[str, Process] = {}  # the latest of each that it spawned suspended
        self.child_numbers = count(1)
        self.n_heaps_made = 0
        self.resumed = False  # its first threads have been let run
        self.handles = Handles(self)
        self.first_heaps: dict[str, UserHeap] = {}  # by thread: the one that it started with
        self.early_heaps: dict[str, UserHeap] = {}  # by thread: made by a sharer that came first
        asids = memory.config.mmu.asids
        if memory.model.uses_asids and len(memory.vm.spaces) >= asids - 1:
            raise GuestError(NO_MEMORY, f"all {asids} ASIDs are in use (mmu.asids)")
        with ExitStack() as undo:
            self.kernel_object = ThreadObject(memory.objects, "process", self.name)
            undo.callback(self.kernel_object.close)
            self.space = memory.vm.create_space(self.name)
            undo.callback(memory.vm.destroy_space, self.space)
            if parent is not None:
                fork(memory.vm, parent.space, self.space)
            elif image.layout == "flat":
                make_flat(memory.vm, self.space)
            load_presets(memory.vm, self.space, image.presets)
            load_tlbs(memory.vm, self.space, image.tlb)
            self.data = self._chunk(undo, "data", memory.model.data, image.data_size, DATA_RIGHTS)
            self.code = self._chunk(undo, "code", memory.model.code, image.code_size, CODE_RIGHTS)
            if self.data is not None:
                _clear(self.data, image.data_size)
            undo.callback(self._close_heaps)
            undo.callback(self.handles.close_all)
            self.resources = undo.pop_all()

    def own_name(self, thread: str) -> str:
        """In a forked process, a thread that the scenario declared for its ancestor is its own."""
        process, slash, name = thread.partition("/")
        return f"{self.name}/{name}" if slash and process == self.image.forked_from else thread

    def create_heap(self, config: HeapConfig) -> UserHeap:
        """A job for the kernel server: a heap in a chunk of its own."""
        self.n_heaps_made += 1
        self.bounds.check(HEAPS, self.n_heaps_made)
        name = f"{self.name}/heap{self.n_heaps_made}"
        chunk = Chunk(self.memory, self, name, self.memory.model.data, config.max)
        try:
            return UserHeap(self, name, chunk, 0, config)
        finally:
            chunk.close()

    def set_priority(self, priority: str) -> None:
        self.priority = priority
        for user in self.threads.values():
            user.set_priority(user.priority)

    def _close_heaps(self) -> None:
        for heap in list(self.heaps):
            heap.destroy()

    def _chunk(
        self, undo: ExitStack, role: str, zone: Zone, size: int, rights: int
    ) -> Chunk | None:
        if size == 0:
            return None
        chunk = Chunk(
            self.memory, self, f"{self.name}/{role}", zone, size, rights, counted=role == "data"
        )
        undo.callback(chunk.close)
        chunk.commit(0, size)
        return chunk


def _clear(data: Chunk, size: int) -> None:
    """Zero the static data. Filling takes host memory, so it is the shorter part that is filled."""
    content, spare = data.backing.content, data.size - size
    if size <= spare:
        content.fill(0, size, 0)
    else:
        content.blank = 0
        content.fill(size, spare, NEW_BYTE)


class UserThread(Caller):
    """Made by the kernel server, like a process. In a Symbian process it has one chunk:

    | guard, never committed | stack, growing down | its own heap, growing up ...
    """

    def __init__(self, process: Process, image: ThreadImage, heap: UserHeap | None) -> None:
        level = priorities.level(process.priority, image.priority)
        thread = Thread(image.name, level, process.space)
        super().__init__(thread, Handles(process, process.handles), process.memory.scheduler)
        self.memory = process.memory
        self.process = process
        self.image = image
        self.priority = image.priority  # a level, or a name that follows the process's priority
        self.thread.tickets = image.tickets or level
        self.exit = PENDING
        self.on_exit: list[Callable[[], object]] = []  # called in the dying thread, last first
        self.heap: UserHeap | None = None  # the one that it started with
        self.heap_error: GuestError | None = None  # why it has none, and so will never run
        self.stack_base = self.stack_top = 0
        with ExitStack() as undo:
            self.kernel_object = ThreadObject(self.memory.objects, "thread", self.name)
            undo.callback(self.kernel_object.close)
            if process.image.layout == "symbian":
                self._check_stack()
                self._give_memory(undo, heap or self._shared_heap())
            undo.callback(self.handles.close_all)
            self.resources = undo.pop_all()

    @property
    def has_ended(self) -> bool:
        return self.exit is not PENDING

    @property
    def is_main(self) -> bool:
        return self.name == self.process.image.threads[0].name

    def is_critical(self, exit: Exit) -> bool:
        """Whether ending in this way takes its process with it."""
        critical = self.image.critical
        if critical == "last_main":
            living = (user for user in self.process.threads.values() if user.exit is PENDING)
            return not any(user is not self and user.image.critical == critical for user in living)
        return critical == "process_permanent" or (critical != "ordinary" and exit.type != "kill")

    def set_priority(self, priority: str | int) -> None:
        if self.exit is PENDING:
            self.priority = priority
            level = priorities.level(self.process.priority, priority)
            set_own_priority(self.scheduler, self.thread, level)

    def _check_stack(self) -> None:
        size = self.image.stack_size
        limit = self.memory.config.kernel.max_stack or self.memory.model.max_stack
        if size < MIN_STACK:
            raise GuestError(ARGUMENT, f"a stack needs {MIN_STACK} bytes, not {size}")
        if size > limit:
            over = f"is over the limit of {format_size(limit)} (kernel.max_stack)"
            raise GuestError(TOO_BIG, f"a stack of {size:,} bytes {over}")

    def _shared_heap(self) -> UserHeap | None:
        process, owner = self.process, self.image.shares
        heap = process.first_heaps.get(owner) if owner else process.early_heaps.pop(self.name, None)
        return heap if heap is not None and heap.access_count else None

    def _give_memory(self, undo: ExitStack, shared: UserHeap | None) -> None:
        model, page_size = self.memory.model, self.memory.vm.page_size
        guard = round_up(GUARD_BYTES, page_size)
        stack_end = guard + round_up(self.image.stack_size, page_size)
        size = stack_end + (0 if shared else self.image.heap.max)
        zone = model.data if self.is_main else model.threads
        chunk = Chunk(self.memory, self.process, self.name, zone, size, counted=shared is None)
        undo.callback(chunk.close)
        chunk.commit(guard, stack_end)
        undo.callback(chunk.decommit, guard, stack_end)
        chunk.backing.content.fill(
            stack_end - self.image.stack_size, self.image.stack_size, STACK_BYTE
        )
        self.stack_base, self.stack_top = chunk.base + guard, chunk.base + stack_end
        try:
            self.heap = shared.open() if shared else self._make_heap(chunk, stack_end)
        except GuestError as error:
            self.heap_error = error
            return
        self.process.first_heaps[self.name] = self.heap
        undo.callback(self.heap.close)

    def _make_heap(self, chunk: Chunk, offset: int) -> UserHeap:
        """A sharer that finds no heap makes it, and the owner joins it if it starts later."""
        process, owner = self.process, self.image.shares
        heap = UserHeap(process, owner or self.name, chunk, offset, self.image.heap)
        if owner:
            process.first_heaps[owner] = process.early_heaps[owner] = heap
        return heap
