# compiled
"""What the compiler notes about each step, for escape analysis."""

from typing import final

from emu.runtime.code import Expr, Instruction


@final
class Block:
    """A list of steps."""

    def __init__(self, outer: "Block | None", is_loop: bool) -> None:
        self.outer = outer
        self.is_loop = is_loop


@final
class Use:
    """The expressions that one step works out and assigns to, in that order, for later analysis."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.step: Instruction | None = None
        self.expressions: list[tuple[Expr, bool]] = []  # True for one that is assigned to
