# compiled
"""`a[i]`: an element of an array of objects, or the word of memory `i` words past an address."""

from typing import Final, final

from mypy_extensions import i64

from emu.config.mmu import MmuConfig
from emu.runtime.code import Expr, Value, number_of
from emu.runtime.task import Task
from emu.userlib.pointers import Pointer, check_access, note_written
from emu.vm.access import READ, WRITE


def access(task: Task, at: Expr, address: int, size: i64, kind: i64, address_end: int) -> None:
    """Queue an access to the address that `at` gave.

    If it will fail, raise the panic now, so that nothing else is done.
    """
    if 0 <= address < address_end:
        task.backlog.access(address, size, kind)
        check_access(task, at, address)
    if not task.space.allows(address, size, kind):
        raise task.space.violation(address, size, kind)


@final
class ElementOf(Expr):
    """A word is signed, as a number field is. As in C, nothing checks that it is in its cell."""

    def __init__(self, owner: Expr, index: Expr, mmu: MmuConfig) -> None:
        self.owner: Final = owner
        self.index: Final = index
        self.word_size: Final[int] = mmu.word_size
        self.modulus: Final[int] = 1 << 8 * mmu.word_size
        self.address_end: Final[int] = 1 << mmu.address_bits

    def value(self, task: Task) -> object:
        owner = self.owner.value(task)
        if isinstance(owner, Value) and not isinstance(owner, Pointer):
            return owner.element(task, self.index.number(task))
        word = task.space.read(self._reach(task, number_of(owner), READ), self.word_size)
        return word - self.modulus if word >= self.modulus >> 1 else word

    def assign(self, task: Task, value: object) -> None:
        owner = self.owner.value(task)
        if isinstance(owner, Value) and not isinstance(owner, Pointer):
            owner.put_element(task, self.index.number(task), value)
            return
        address = self._reach(task, number_of(owner), WRITE)
        task.space.write(address, self.word_size, number_of(value))
        note_written(task, value)

    def _reach(self, task: Task, base: int, kind: i64) -> int:
        if base < 0:  # a high address that was read from a word, as in `p[0][1]`
            base += self.modulus
        address = base + self.index.number(task) * self.word_size
        access(task, self.owner, address, self.word_size, kind, self.address_end)
        return address
