# compiled
"""Charge all that a run's threads count to the rows of a ledger."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import COMPUTE, COUNTERS, HEAP, IDLE, KERNEL, N_PARTS, PARTS, SWITCH
from emu.base.events import EventLog, Record
from emu.kernel.kernel import Kernel
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Thread
from emu.profiling.data import Areas, ScenarioData
from emu.profiling.ledger import (
    ALLOCATIONS,
    ALLOCS,
    NO_ROW,
    REGIONS,
    REQUESTED_BYTES,
    SITES,
    STEPS,
    Ledger,
    Payer,
)
from emu.profiling.programs import ProfiledProgram
from emu.runtime.recordings.names import RecordedNames
from emu.runtime.shared import RunState
from emu.runtime.task import Task
from emu.vm.access import FETCH, Batch
from emu.vm.backlog import Backlog
from emu.vm.hardware.mmu import Mmu, Observer
from emu.vm.spaces.space import AddressSpace

CELL_EVENTS: Final = ["heap.alloc", "heap.realloc", "heap.free", "gc.move"]

# What an access may add to its thread's counts after its batch has stopped: a wait for its page,
# or the count of one that failed.
_LATE: Final = vec[i64](
    [int(name.startswith(("accesses", "instructions", "cycles.io_wait"))) for name in COUNTERS]
)


@final
class Profiler(Observer):
    """Accesses are charged as they are made. The other counts are charged when their thread
    next begins a step or pays for one: to that line, or with none to a row for the part.

    `scenario` is the file that lines are in, or "" if the user wrote none.
    """

    def __init__(self, kernel: Kernel, ledger: Ledger, scenario: str) -> None:
        self.kernel = kernel
        self.scheduler: Final[Scheduler] = kernel.scheduler
        self.log: Final[EventLog] = kernel.log
        self.ledger: Final = ledger
        self.scenario = scenario
        self.payers: Final[dict[str, Payer]] = {}
        self.areas: Final = Areas(ledger)
        self.data: Final = ScenarioData(ledger, kernel)
        self.recorded: Final[RecordedNames] = kernel.attached(RecordedNames)
        self.programs: Final[dict[str, ProfiledProgram]] = {}
        self.trace: Final = ProfiledProgram(ledger, None)
        self.page_shift: u64 = kernel.vm.page_shift
        self.code: i64 = ledger.row(ALLOCATIONS, "(code)")
        self.part_sites: Final = _rows_for_parts(ledger, SITES)
        self.part_allocations: Final = _rows_for_parts(ledger, ALLOCATIONS)
        self.part_regions: Final = _rows_for_parts(ledger, REGIONS)
        self.run_state: Final[RunState] = kernel.attached(RunState)
        self.run_state.before_step = self.begin_step
        self.recorded.on_request = self.take_request
        for mmu in kernel.vm.mmus:
            mmu.observer = self

    # What is not an access.

    def begin_step(self, task: Task) -> None:
        """The step is about to be charged its own cycles."""
        payer = self._payer(task.thread)
        self._settle(payer)
        self._go_to_line(payer, task)
        self._charge(payer, COMPUTE, STEPS, 1)
        self._charge(payer, COMPUTE, COMPUTE, self.run_state.step_cycles)
        payer.seen[COMPUTE] += self.run_state.step_cycles

    def begin_paying(self) -> None:
        """After a call has returned, the cost is that of the caller's line."""
        thread = self.scheduler.core.current
        payer, task = self._payer(thread), thread.body
        if payer.line != self.log.line and isinstance(task, Task):
            self._go_to_line(payer, task)
        self._settle(payer)

    def settle_all(self) -> None:
        for thread in self.kernel.threads():
            self._settle(self._payer(thread))

    def _go_to_line(self, payer: Payer, task: Task) -> None:
        payer.line = self.log.line
        if self.scenario and payer.line != 0:
            procedure = task.frame.procedure.name
            payer.line_site = self.ledger.row(SITES, procedure, self.scenario, int(payer.line))

    def _payer(self, thread: Thread) -> Payer:
        payer = self.payers.get(thread.name)
        if payer is None:
            payer = self.payers[thread.name] = Payer(thread.counters)
        return payer

    def _settle(self, payer: Payer) -> None:
        counters, seen = payer.counters, payer.seen
        for metric in range(i64(len(counters))):
            n = counters[metric] - seen[metric]
            if n == 0:
                continue
            seen[metric] += n
            if _LATE[metric] and payer.site != NO_ROW:
                self.ledger.add(payer.site, payer.allocation, payer.region, metric, n)
            elif metric < N_PARTS:
                self._charge(payer, metric, metric, n)
            else:
                self._charge(payer, KERNEL, metric, n)

    def _charge(self, payer: Payer, part: i64, metric: i64, n: i64) -> None:
        site = payer.line_site
        if site == NO_ROW or part in (SWITCH, IDLE):
            site = self.part_sites[part]
        self.ledger.add(site, self.part_allocations[part], self.part_regions[part], metric, n)

    # Accesses.

    def run_batch(self, mmu: Mmu, backlog: Backlog, space: AddressSpace) -> None:
        if not self.ledger.is_counting:
            mmu.run_batch(backlog, space)
            return
        payer = self._payer(self.scheduler.core.current)
        if backlog.progress.waiting:
            self._settle(payer)
        self.areas.forget()
        count = backlog.batch.count
        try:
            if backlog.batch.has_pcs:
                self._run_program(mmu, backlog, space, payer)
            else:
                self._run_line(mmu, backlog, space, payer)
        finally:
            backlog.batch.count = count
            mmu.clock.counters = payer.counters
            self.ledger.close_tabs(payer)

    def _run_program(self, mmu: Mmu, backlog: Backlog, space: AddressSpace, payer: Payer) -> None:
        batch, clock, translator = backlog.batch, mmu.clock, mmu.translator
        program = self._program(space.name)
        while batch.position < batch.count and clock.now < clock.horizon:
            payer.site = program.site(batch.pcs[batch.position])
            self._find_data(payer, program, space, batch, batch.position)
            clock.counters = self.ledger.tab(payer).counters
            translator.access(backlog, space)
            if backlog.progress.waiting:
                return

    def _run_line(self, mmu: Mmu, backlog: Backlog, space: AddressSpace, payer: Payer) -> None:
        """Speed: accesses that have the same rows go to the MMU together."""
        batch, clock, count = backlog.batch, mmu.clock, backlog.batch.count
        payer.site = payer.line_site
        if payer.site == NO_ROW:
            payer.site = self.ledger.row(SITES, f"({self.log.thread})")
        while batch.position < count and clock.now < clock.horizon:
            self._find_data(payer, self.trace, space, batch, batch.position)
            allocation, region = payer.allocation, payer.region
            end, most = batch.position + 1, min(count, batch.position + clock.horizon - clock.now)
            while end < most:
                self._find_data(payer, self.trace, space, batch, end)
                if payer.allocation != allocation or payer.region != region:
                    break
                end += 1
            payer.allocation, payer.region, batch.count = allocation, region, end
            clock.counters = self.ledger.tab(payer).counters
            mmu.run_batch(backlog, space)
            if backlog.progress.waiting:
                return

    def _find_data(
        self, payer: Payer, program: ProfiledProgram, space: AddressSpace, batch: Batch, i: i64
    ) -> None:
        address = batch.addresses[i]
        area = self.areas.at(space, i64(address >> self.page_shift))
        row: i64 = NO_ROW
        if batch.attributes[i] & FETCH:
            row = self.code
        elif program is not self.trace:
            row = program.allocation(i64(address))
        elif area.chunk:
            row = self.data.allocation(space, area, address)
        if row == NO_ROW:
            row = area.rest
        payer.allocation, payer.region = row, area.row

    def _program(self, process: str) -> ProfiledProgram:
        names = self.recorded.processes.get(process)
        if names is None:
            return self.trace
        program = self.programs.get(process)
        if program is None or program.names is not names:
            program = self.programs[process] = ProfiledProgram(self.ledger, names)
        program.refresh()
        return program

    # Cells.

    def take_cell_event(self, event: Record) -> None:
        thread = self.scheduler.core.current
        space, task, kind = thread.space, thread.body, event["event"]
        if space is None or space.name in self.recorded.processes:
            return
        row: i64 = NO_ROW
        if kind == "heap.alloc" or kind == "heap.realloc":
            site, name, line = self.part_sites[HEAP], "(cells)", 0
            if self.scenario and isinstance(task, Task):
                name, line = "", int(self.log.line)
                site = self.ledger.row(SITES, task.frame.procedure.name, self.scenario, line)
            row = self.ledger.row(ALLOCATIONS, name, self.scenario if line else "", line)
            address, is_new = int(event["address"], 16), kind == "heap.alloc"
            self._count_request(space, site, row, address, event["request"], is_new)
        self.data.follow(space, event, row)

    def take_request(self, pc: int, address: int, size: int, is_new: bool) -> None:
        """A recorded program has been given a cell, or has resized one."""
        space = self.scheduler.core.current.space
        assert space is not None
        program = self._program(space.name)
        site, row = program.site(pc), program.allocated_at(pc)
        self._count_request(space, site, row, address, size, is_new)

    def _count_request(
        self, space: AddressSpace, site: i64, row: i64, address: int, size: i64, is_new: bool
    ) -> None:
        self.areas.forget()
        region = self.areas.at(space, address >> space.page_shift).row
        self.ledger.add(site, row, region, ALLOCS, i64(is_new))
        self.ledger.add(site, row, region, REQUESTED_BYTES, size)


def _rows_for_parts(ledger: Ledger, table: str) -> vec[i64]:
    return vec[i64]([ledger.row(table, f"({part})") for part in PARTS])
