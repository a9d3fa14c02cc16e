# compiled
"""What the compiler notes about each step and list of steps, for jumps and escape analysis."""

from typing import final

from emu.runtime.code import Expr, Instruction
from emu.runtime.control import Jump


@final
class Loop:
    """The jumps out of a loop's body, which are aimed once the body has been compiled."""

    def __init__(self) -> None:
        self.breaks: list[Jump] = []
        self.continues: list[Jump] = []


@final
class LexicalBlock:
    """A list of steps. `loop` is set if it is a loop's body; `closing` ends a trap's or try's."""

    def __init__(
        self,
        outer: "LexicalBlock | None",
        loop: Loop | None = None,
        closing: Instruction | None = None,
    ) -> None:
        self.outer = outer
        self.loop = loop
        self.closing = closing

    def outwards(self) -> "list[LexicalBlock]":
        """This block, and each that is around it."""
        blocks = [self]
        while (outer := blocks[-1].outer) is not None:
            blocks.append(outer)
        return blocks


@final
class Use:
    """What one step works out and assigns to. In each pair, True marks an assignment."""

    def __init__(self, block: LexicalBlock) -> None:
        self.block = block
        self.step: Instruction | None = None
        self.expressions: list[tuple[Expr, bool]] = []
        self.mentions: list[tuple[int, bool]] = []  # of variables, by slot, in order
        self.hoisted: list[Instruction] = []  # its calls, and what must come before them
        self.temporaries: list[int] = []  # the slots that those fill
