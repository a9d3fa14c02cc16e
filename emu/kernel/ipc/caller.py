"""A user thread, as the requests and messages that it makes see it."""

from emu.kernel.attachments import Attachments
from emu.kernel.objects import Handles
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Thread
from emu.vm.spaces.space import AddressSpace


class Caller(Attachments):
    def __init__(self, thread: Thread, handles: Handles, scheduler: Scheduler) -> None:
        super().__init__()
        self.name = thread.name
        self.thread = thread
        self.handles = handles
        self.space: AddressSpace = handles.owner.space
        self.scheduler = scheduler
        self.n_signals = 0  # its request semaphore

    @property
    def has_ended(self) -> bool:
        raise NotImplementedError
