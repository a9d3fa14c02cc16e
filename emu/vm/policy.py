# compiled
"""What a page replacement policy is. It only names a frame: the pager does the rest."""

from typing import ClassVar, final

from mypy_extensions import i64, mypyc_attr

from emu.base.plugins import Option
from emu.base.rng import Rng
from emu.vm.frames import DIRTY, REFERENCED, Frames


@final
class Residents:
    """What a policy may know about the frames that it manages."""

    def __init__(self, frames: Frames, capacity: i64, rng: Rng) -> None:
        self.frames = frames
        self.capacity = capacity  # the most pageable pages that can be resident
        self.rng = rng

    def referenced(self, frame: i64) -> bool:
        return self.frames.bits[frame] & REFERENCED != 0

    def dirty(self, frame: i64) -> bool:
        return self.frames.bits[frame] & DIRTY != 0

    def clear_referenced(self, frame: i64) -> None:
        self.frames.bits[frame] &= ~REFERENCED


@mypyc_attr(allow_interpreted_subclasses=True)
class Policy:
    """Frames are small integers. Each is inserted, perhaps touched, and then removed."""

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}

    def __init__(self, residents: Residents) -> None:
        self.residents = residents
        self.wants_touches = True  # a policy that needs only the referenced bit clears this

    def insert(self, frame: i64) -> None:
        """A fault has put a page in `frame`, and set its referenced bit."""

    def touch(self, frame: i64) -> None:
        """An access that did not fault has used `frame`."""

    def remove(self, frame: i64) -> None:
        """The page has left `frame`: evicted, or freed by its owner."""

    def victim(self) -> i64:
        """Name the frame to evict. There is at least one."""
        raise NotImplementedError

    def reason(self, frame: i64) -> str:
        """Why `victim` has just named `frame`, for the log."""
        return "chosen by the policy"
