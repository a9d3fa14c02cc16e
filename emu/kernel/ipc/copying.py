"""Copy bytes between a server's address space and its client's."""

from emu.base import codes
from emu.base.clock import KERNEL
from emu.base.errors import GuestError
from emu.kernel.ipc.caller import Caller
from emu.kernel.sched.thread import Activity
from emu.vm.access import READ, WRITE
from emu.vm.memory import VirtualMemory
from emu.vm.spaces.space import AddressSpace


def copy(
    vm: VirtualMemory,
    server: Caller,
    near: int,
    client: Caller,
    far: int,
    size: int,
    to_client: bool,
) -> Activity:
    """The server pays for the bytes, and makes an access to each page of its own buffer.

    The kernel reaches the client's pages with no lookups, but must still have them in RAM.
    """
    backlog, here, there = server.thread.backlog, server.space, client.space
    near_kind, far_kind = (READ, WRITE) if to_client else (WRITE, READ)
    _check_client(client, far, size, far_kind)
    shift = here.page_shift
    for page in range(far >> shift, ((far + size - 1) >> shift) + 1):
        if not client.has_ended and _bring_in(vm, server, there, page, far_kind):
            yield
    _check_client(client, far, size, far_kind)
    if near < 0 or not here.allows(near, size, near_kind):
        raise here.violation(near, size, near_kind)
    if to_client:
        there.copy(far, here, near, size)
    else:
        here.copy(near, there, far, size)
    backlog.owe(KERNEL, -(-size // vm.config.memory.copy_bytes_per_cycle))
    for page in range(near >> shift, ((near + size - 1) >> shift) + 1):
        backlog.access(max(page << shift, near), 1, near_kind)


def _check_client(client: Caller, address: int, size: int, kind: int) -> None:
    space = client.space
    if client.has_ended:
        raise GuestError(codes.DIED, "the message's sender has gone")
    if address < 0 or not space.allows(address, size, kind):
        raise GuestError(codes.BAD_DESCRIPTOR, space.violation(address, size, kind).cause)


def _bring_in(vm: VirtualMemory, server: Caller, space: AddressSpace, page: int, kind: int) -> bool:
    """Use a page of another process, at the server's expense. True if that took a fault."""
    region = space.committed_region(page)  # the client may have freed it during a wait
    if region is None or not region.backing.pageable:
        return False
    ready_at = vm.faults.touch(space, page, kind)
    if ready_at is None:
        return False
    backlog, clock = server.thread.backlog, server.scheduler.core.clock
    backlog.stalled_until = ready_at
    backlog.pending = True
    clock.stop_by(clock.now)
    return True
