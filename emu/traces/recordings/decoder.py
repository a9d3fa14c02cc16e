# compiled
"""Turn a recording into accesses and events, in the order in which they were recorded."""

from typing import Final, final

from librt.strings import read_i32_le, read_i64_le
from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.traces.files import TraceFile
from emu.traces.recordings.code import (
    ENTERS_WATCHED,
    MOST_OPERATIONS,
    MOST_STEPS,
    PATH,
    RETURNS_TO_CALLER,
    STEP,
    Code,
)
from emu.traces.recordings.container import FrameReader
from emu.traces.recordings.records import (
    ADDRESS_MASK,
    BLOCK,
    CALL,
    COPY,
    EXIT,
    FORK,
    GLOBAL,
    NAME,
    PROGRAM,
    RETURN,
    SITE,
    SPAWN,
    SWITCH,
)
from emu.vm.access import BY_KERNEL, INCIDENTAL, READ, SIZE_SHIFT, WRITE, Batch

FULL_BATCH: Final = 1 << 14  # accesses. Speed: the MMU looks up each page afresh in each batch

# What `read` may stop at, beside the recording's own events.
FULL: Final = 0
END: Final = -1
ENTERED: Final = -2  # the watched function, which the thread was not in
LEFT: Final = -3
_GO_ON: Final = -4

_FAR_DELTA: Final = -(1 << 31)
_MOST_FIELDS: Final = 1 + 4 * MOST_STEPS + MOST_OPERATIONS
_COPY_BYTES: Final = 4096  # a system call's buffer is accessed in aligned pieces of this size
_OUTSIDE: Final = -1
_ENTERING: Final = -2


@final
class RecordedProcess:
    """One program in one process: `exec` makes another."""

    def __init__(self, pid: i64, code: Code) -> None:
        self.pid = pid
        self.code = code
        self.name = ""
        self.threads: dict[int, RecordedThread] = {}  # by valgrind's number, which is used again
        self.running: i64 = 1


@final
class RecordedThread:
    def __init__(self, process: RecordedProcess, creator: "RecordedThread | None") -> None:
        self.process = process
        self.creator = creator  # that spawned it, forked it or called `exec`
        self.mark: i64 = 0  # INCIDENTAL while it is in the allocator
        self.entry_sp: i64 = _OUTSIDE  # of the watched function's outermost call
        self.pc: i64 = 0

    def is_inside(self) -> bool:
        """Whether it is in a call of the watched function."""
        return self.entry_sp != _OUTSIDE


@final
class Decoder:
    """`thread` made the accesses that `read` has just given, and the event that it stopped at.

    The exceptions are SWITCH, FORK and PROGRAM: there `thread` is the one that goes on.
    """

    def __init__(self, file: TraceFile, watched: str = "") -> None:
        self.frames: Final = FrameReader(file)
        self.watched = watched
        self.has_entered = False
        self.data = b""
        self.at: i64 = 0
        self.chunk_end: i64 = 0
        self.pid: i64 = 0  # of the chunk
        self.processes: dict[int, RecordedProcess] = {}
        self.thread = RecordedThread(RecordedProcess(0, Code(watched)), None)
        self.fields: Final = vec[i64]([0] * _MOST_FIELDS)  # of the latest event
        self.copy_at: i64 = 0  # what is left of a system call's buffer
        self.copy_end: i64 = 0
        self.copy_kind: i64 = 0

    def read(self, batch: Batch) -> i64:
        """Add accesses until the batch is FULL or an event comes, and give that event's tag."""
        batch.make_room(max(batch.count, FULL_BATCH) + MOST_STEPS)
        batch.has_pcs = True
        try:
            stop: i64 = _GO_ON
            while stop == _GO_ON:
                stop = self._step(batch)
        except (IndexError, KeyError, ValueError, OverflowError) as error:
            raise self.frames.damaged(f"its records make no sense: {error}") from None
        return stop

    def name(self, number: i64) -> str:
        names = self.thread.process.code.symbols.names
        if not 0 <= number < len(names):
            raise self.frames.damaged("a name is missing")
        return names[number]

    def _step(self, batch: Batch) -> i64:
        if batch.count >= FULL_BATCH:
            return FULL
        if self.copy_at < self.copy_end:
            self._copy(batch)
            return _GO_ON
        if self.at >= self.chunk_end:
            return self._next_chunk()
        word = i64(read_i32_le(self.data, self.at))
        if word >= 0:
            return self._runs(batch)
        return self._event(word & 0xFF, word >> 8 & 0x7FFFFF)

    def _runs(self, batch: Batch) -> i64:  # unchecked
        """Speed: this loop makes every access, so all that it needs is in locals.

        `Code` has checked each index that it holds, and the batch has room for any path.
        """
        thread = self.thread
        code = thread.process.code
        data, at, chunk_end = self.data, self.at, self.chunk_end
        paths, bases, steps = code.paths, code.bases, code.steps
        addresses, attributes, pcs, n = batch.addresses, batch.attributes, batch.pcs, batch.count
        mark, stop = thread.mark, i64(_GO_ON)
        while at < chunk_end and n < FULL_BATCH and stop == _GO_ON:
            number = i64(read_i32_le(data, at))
            if number < 0:
                break
            path = number * PATH
            if path >= len(paths):
                raise ValueError("a path is missing")
            role = paths[path + 4]
            if role & ENTERS_WATCHED and thread.entry_sp == _OUTSIDE:
                thread.entry_sp, self.has_entered, stop = _ENTERING, True, ENTERED
                break
            at += 4
            base, end = paths[path + 2], paths[path + 3]
            while base < end:
                delta = i64(read_i32_le(data, at))
                value = bases[base] + delta
                at += 4
                if delta == _FAR_DELTA:
                    value = read_i64_le(data, at)
                    at += 8
                bases[base] = value & ADDRESS_MASK
                base += 1
            step, end = paths[path], paths[path + 1]
            while step < end:
                pc, offset = steps[step + 3], steps[step + 2]
                shape, base = steps[step], steps[step + 1]
                addresses[n] = u64(bases[base] + offset & ADDRESS_MASK)
                attributes[n] = shape | mark
                pcs[n] = u64(pc & ADDRESS_MASK)
                n += 1
                step += STEP
            if role:
                stop = self._watch(code, path)
        if n > batch.count:
            thread.pc = i64(pcs[n - 1])
        self.at, batch.count, batch.operations = at, n, code.operations
        return stop

    def _watch(self, code: Code, path: i64) -> i64:
        """A function is left by a return to its caller's frame, or to one above that."""
        thread = self.thread
        if thread.entry_sp == _ENTERING:
            base, offset = code.entries[path]
            thread.entry_sp = code.bases[base] + offset & ADDRESS_MASK
        if thread.entry_sp != _OUTSIDE and code.paths[path + 4] & RETURNS_TO_CALLER:
            sp = code.bases[code.paths[path + 5]] + code.paths[path + 6] & ADDRESS_MASK
            if sp >= thread.entry_sp:
                thread.entry_sp = _OUTSIDE
                return LEFT
        return _GO_ON

    def _copy(self, batch: Batch) -> None:
        at, n = self.copy_at, batch.count
        self.copy_at = min((at | _COPY_BYTES - 1) + 1, self.copy_end)
        batch.addresses[n] = u64(at)
        batch.attributes[n] = (self.copy_at - at) << SIZE_SHIFT | self.copy_kind | self.thread.mark
        batch.pcs[n] = u64(self.thread.pc)
        batch.count = n + 1

    def _next_chunk(self) -> i64:
        if self.at != self.chunk_end:
            raise ValueError("a record passes the end of its chunk")
        if self.at == len(self.data):
            self.data, self.at, self.chunk_end = self.frames.read(), 0, 0
            if not self.data:
                return END
        n_words = i64(read_i32_le(self.data, self.at))
        if n_words <= 0:
            raise ValueError("a chunk is empty")
        self.pid = i64(read_i32_le(self.data, self.at + 4))
        self.at += 8
        self.chunk_end = self.at + 4 * n_words
        tag = i64(read_i32_le(self.data, self.at))
        if tag < 0 and (tag & 0xFF == PROGRAM or tag & 0xFF == FORK):
            return _GO_ON
        process = self.processes[self.pid]
        return self._switch(process.threads[process.running])

    def _switch(self, thread: RecordedThread) -> i64:
        if thread is self.thread:
            return _GO_ON
        self.thread = thread
        return SWITCH

    def _event(self, tag: i64, n_fields: i64) -> i64:
        data, fields, start = self.data, self.fields, self.at + 4
        self.at = start + 8 * n_fields
        for i in range(n_fields):
            fields[i] = read_i64_le(data, start + 8 * i)
        thread = self.thread
        process = thread.process
        if tag == CALL:
            thread.mark = INCIDENTAL
        elif tag == RETURN:
            thread.mark = 0
        elif tag == BLOCK:
            process.code.add_block(fields, n_fields)
            return _GO_ON
        elif tag == NAME:
            process.code.symbols.names.append(self._text(start))
            return _GO_ON
        elif tag == GLOBAL:
            process.code.symbols.add_global(fields[0], fields[1], self.name(fields[2]))
            return _GO_ON
        elif tag == SITE:
            process.code.symbols.add_code(fields[0], fields[1] | fields[2] << 32, fields[3])
            return _GO_ON
        elif tag == COPY:
            self.copy_at = fields[0] & ADDRESS_MASK
            self.copy_end = self.copy_at + (fields[1] & ADDRESS_MASK)
            self.copy_kind = BY_KERNEL | (READ if fields[2] == READ else WRITE)
            return _GO_ON
        elif tag == SWITCH:
            process.running = fields[0]
            return self._switch(process.threads[process.running])
        elif tag == SPAWN:
            process.threads[fields[0]] = RecordedThread(process, thread)
        elif tag == PROGRAM:
            self._start(self.processes.get(self.pid), Code(self.watched), self._text(start))
        elif tag == FORK:
            self._fork(self.processes[fields[0]])
        elif tag == EXIT:
            del self.processes[self.pid]
        elif not PROGRAM <= tag <= RETURN:
            raise ValueError(f"there is no event {tag}")
        return tag

    def _text(self, start: i64) -> str:
        return self.data[start : self.at].rstrip(b"\0").decode("utf-8", "replace")

    def _start(self, parent: RecordedProcess | None, code: Code, name: str) -> None:
        process = self.processes[self.pid] = RecordedProcess(self.pid, code)
        process.name = name
        creator = None if parent is None else parent.threads[parent.running]
        self.thread = process.threads[1] = RecordedThread(process, creator)

    def _fork(self, parent: RecordedProcess) -> None:
        self._start(parent, parent.code.copy(), parent.name)
        child, forker = self.thread, parent.threads[parent.running]
        child.process.running, child.process.threads = parent.running, {parent.running: child}
        child.mark, child.entry_sp, child.pc = forker.mark, forker.entry_sp, forker.pc
