# compiled
"""What a page replacement policy is. It only names a frame: the pager does the rest."""

from collections.abc import Callable
from typing import ClassVar, Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.events import EventLog
from emu.base.plugins import Option
from emu.base.rng import Rng
from emu.vm.physical.frames import DIRTY, REFERENCED, Frames
from emu.vm.physical.pages import EVICTED, PAGEABLE, Pages


@final
class Residents:
    """What a policy may know about the frames that it manages, and do to them."""

    def __init__(
        self, frames: Frames, pages: Pages, capacity: i64, log: EventLog, rng: Rng
    ) -> None:
        self.frames: Final = frames
        self.pages: Final = pages
        self.capacity = capacity  # the most pageable pages that can be resident
        self.count: i64 = 0  # how many are; a huge page counts as its small ones
        self.n_accesses: i64 = 0
        self.log = log
        self.rng = rng
        # The pager supplies these two.
        self.clean: Callable[[int], object] = _nothing
        # Unmap the page and leave it resident. Its next access is a soft fault, and a `touch`.
        self.hide: Callable[[int], object] = _nothing

    def now(self) -> i64:
        """How many accesses the machine has made."""
        return self.n_accesses

    def holds(self, frame: i64) -> bool:
        if not 0 <= frame < len(self.frames.pages):
            return False
        return self.pages.flags(self.page(frame)) & PAGEABLE != 0

    def page(self, frame: i64) -> i64:
        """A number that the frame's page keeps across evictions, until it is freed."""
        return self.frames.pages[frame]

    def was_evicted(self, frame: i64) -> bool:
        return self.pages.flags(self.page(frame)) & EVICTED != 0

    def referenced(self, frame: i64) -> bool:
        return self.frames.bits[frame] & REFERENCED != 0

    def dirty(self, frame: i64) -> bool:
        return self.frames.bits[frame] & DIRTY != 0

    def clear_referenced(self, frame: i64) -> bool:
        """Says whether the bit was set."""
        bits = self.frames.bits[frame]
        self.frames.bits[frame] = bits & ~REFERENCED
        return bits & REFERENCED != 0

    def write_back(self, frame: i64) -> None:
        """Start writing the page out if it is dirty. It stays resident, and is then clean."""
        if self.dirty(frame):
            self.clean(frame)


def _nothing(frame: int) -> None:
    pass


@mypyc_attr(allow_interpreted_subclasses=True)
class Policy:
    """Frames are small integers. Each is inserted, perhaps touched, and then removed."""

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}
    order_summary: ClassVar[str] = "next victim first"  # what `describe_order` gives

    def __init__(self, residents: Residents) -> None:
        self.residents = residents
        self.wants_touches = True  # a policy that needs only the referenced bit clears this
        self.counts_touches = True  # one that needs only the order of last use clears this
        self.acts = True  # one that never calls `hide` or `write_back` clears this
        self.interval: i64 = 0  # accesses between calls to `tick`, or 0 for none

    def insert(self, frame: i64) -> None:
        """A fault has put a page in `frame`, and set its referenced bit."""

    def touch(self, frame: i64) -> None:
        """An access has used the page that was already in `frame`."""

    def remove(self, frame: i64) -> None:
        """The page has left `frame`: evicted, or freed by its owner."""

    def replace(self, frame: i64) -> None:
        """A fault has evicted the page in `frame`, and put its own there."""
        self.remove(frame)
        self.insert(frame)

    def tick(self) -> None:
        """Another `interval` accesses have been made."""

    def victim(self) -> i64:
        """Name the frame to evict. There is at least one."""
        raise NotImplementedError

    def reason(self, frame: i64) -> str:
        """Why `victim` has just named `frame`, for the log."""
        return "chosen by the policy"

    # For `emu show`. These must change nothing.

    def describe_order(self) -> list[int]:
        """Its frames, in the order in which it would consider them for eviction."""
        return []

    def describe_hands(self) -> dict[str, int]:
        """The frame that each of its hands points at, by the hand's name."""
        return {}

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        """What it keeps about one of its frames, such as a counter, by name."""
        return {}
