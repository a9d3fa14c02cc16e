# compiled
"""A recorded program's blocks, laid out so that a run of one is quick to turn into accesses."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.traces.recordings.records import ADDRESS_MASK, ENTERS, LEAVES, OPERATES, RETURNS
from emu.traces.recordings.symbols import Symbols
from emu.vm.access import (
    ALL_RIGHTS,
    DATAFLOW_MASK,
    DATAFLOW_SHIFT,
    ENDS_IN_RETURN,
    FETCH,
    INSTRUCTIONS_SHIFT,
    MAX_ACCESS_BYTES,
    SIZE_SHIFT,
)
from emu.vm.dataflow import ACCESS, MORE, STORE, VECTOR_STORE, new_table, operation

# `bases` holds the value that each had last; the first is always 0. Two other vectors hold records
# of these fields. A field that names a record is its index there.
#   steps: | attributes | base | offset | pc |
#   paths: | first step | end of steps | first base | end of bases | role | base | offset |
STEP: Final = 4
PATH: Final = 7

# A path's role, for whoever watches a function. Its base and offset give the stack pointer that
# it returns to.
ENTERS_WATCHED: Final = 1
RETURNS_TO_CALLER: Final = 2

MOST_STEPS: Final = 1024  # in a block
MOST_OPERATIONS: Final = 4096

_FIELDS: Final = 4  # of a step as it is recorded


@final
class Code:
    """A process's view of its program. `watched` names a function whose calls are of interest."""

    def __init__(self, watched: str) -> None:
        self.watched = watched
        self.symbols = Symbols()
        self.steps = vec[i64]()
        self.bases = vec[i64]([0])
        self.paths = vec[i64]()
        self.entries: dict[int, tuple[int, int]] = {}  # by path: base and offset of its first sp
        self.operations = new_table()

    def copy(self) -> "Code":
        twin = Code(self.watched)
        twin.symbols, twin.entries = self.symbols.copy(), {**self.entries}
        twin.operations = self.operations[:]
        twin.steps, twin.bases, twin.paths = self.steps[:], self.bases[:], self.paths[:]
        return twin

    def add_block(self, fields: vec[i64], n_fields: i64) -> None:
        start = fields[0] & ADDRESS_MASK
        first_step: i64 = len(self.steps)
        first_base: i64 = len(self.bases)
        entry: tuple[int, int] | None = None
        i: i64 = 1
        while i < n_fields:
            if fields[i] & OPERATES:
                self._add_operation(fields[i], first_step)
                i += 1
                continue
            if i + _FIELDS > n_fields or len(self.steps) - first_step >= STEP * MOST_STEPS:
                raise ValueError("a block has the wrong length")
            kind, base, offset = fields[i] & 0xFF, fields[i] >> 16 & 0xFFFF, fields[i + 1]
            offset &= ADDRESS_MASK
            if base == 0:
                offset += start
            else:
                base = first_base + base - 1
                if base > len(self.bases):
                    raise ValueError("a block passes over one of its bases")
                if base == len(self.bases):
                    self.bases = append(self.bases, 0)
            pc = start + ((fields[i + 2] & 0xFFFFFFFF ^ 0x80000000) - 0x80000000) & ADDRESS_MASK
            if kind & LEAVES:
                if kind & RETURNS:
                    self._mark_return(first_step)
                self._add_path(first_step, first_base, self._role(entry, kind), base, offset)
            elif kind != ENTERS:
                self.symbols.add_code(pc, fields[i + 3], fields[i + 2] >> 32)
                self._add_step(fields[i], base, offset, pc)
            elif self.watched and self._is_watched(self.symbols.names[fields[i + 3] & 0xFFFFFFFF]):
                entry = (base, offset)
            i += _FIELDS

    def _add_operation(self, field: i64, first_step: i64) -> None:
        """It joins the latest step's list. Past what attributes can number, steps get no list."""
        step, n = len(self.steps) - STEP, i64(len(self.operations))
        kind, target = field >> 8 & 0xFF, field >> 16 & 0xFF
        if step < first_step or kind > VECTOR_STORE:
            raise ValueError("a block has an impossible operation")
        if self.steps[step] >> DATAFLOW_SHIFT & DATAFLOW_MASK != 0:
            self.operations[n - 1] |= MORE
        elif n > DATAFLOW_MASK:
            return
        else:
            self.steps[step] |= n << DATAFLOW_SHIFT
            if ACCESS < kind < STORE:  # a fetch needs no register
                self.operations = append(self.operations, operation(ACCESS, 0, 0, 0) | MORE)
        word = operation(kind, target, field >> 24 & 0xFF, field >> 32 & 0xFF)
        self.operations = append(self.operations, word)

    def _mark_return(self, first_step: i64) -> None:
        step: i64 = len(self.steps) - STEP
        while step >= first_step and self.steps[step] & FETCH == 0:
            step -= STEP
        if step >= first_step:
            self.steps[step] |= ENDS_IN_RETURN

    def _is_watched(self, function: str) -> bool:
        """A C++ function may be named without its parameters, and a clone is its original."""
        name = self.watched
        return function.startswith(name) and function[len(name) : len(name) + 1] in "(@."

    def _role(self, entry: tuple[int, int] | None, kind: i64) -> i64:
        role: i64 = 0
        if entry is not None:
            self.entries[len(self.paths)] = entry
            role = ENTERS_WATCHED
        if self.watched and kind & RETURNS:
            role |= RETURNS_TO_CALLER
        return role

    def _add_step(self, shape: i64, base: i64, offset: i64, pc: i64) -> None:
        kind, size = shape & 0xFF, shape >> 32
        if not 0 < size < MAX_ACCESS_BYTES or not 0 < kind < ALL_RIGHTS:
            raise ValueError("a block has an impossible access")
        attributes = size << SIZE_SHIFT | (shape >> 8 & 0xFF) << INSTRUCTIONS_SHIFT | kind
        self.steps = append(append(append(append(self.steps, attributes), base), offset), pc)

    def _add_path(
        self, first_step: i64, first_base: i64, role: i64, base: i64, offset: i64
    ) -> None:
        paths = append(append(self.paths, first_step), len(self.steps))
        paths = append(append(paths, first_base), len(self.bases))
        self.paths = append(append(append(paths, role), base), offset)
