# compiled
"""WSClock (Carr and Hennessy, 1981): the clock, sparing pages that are in the working set.

The hand stamps each referenced page with the time, and evicts the first clean page that is older
than the window. It starts the write of the first such page that is dirty, and passes on. If it
finds no clean one, it evicts the page being written, or else the oldest that it saw.
"""

from typing import ClassVar, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.ring_lists import NOTHING
from emu.base.scalars import Integer
from emu.vm.policies._queue import HandPolicy
from emu.vm.policy import Residents


@final
class WsClock(HandPolicy):
    summary: ClassVar[str] = "The clock, preferring a clean page that has left the working set."
    options: ClassVar[dict[str, Option]] = {
        "window": Option(Integer(0), 10_000, "A page unused for more accesses is out of the set."),
        "scan": Option(Integer(1), 8, "The most unreferenced pages that one search looks at."),
    }

    def __init__(self, residents: Residents, window: int, scan: int) -> None:
        super().__init__(residents)
        self.acts = True
        self.window: i64 = window
        self.scan: i64 = scan
        self.used_at = vec[i64]()

    def insert(self, frame: i64) -> None:
        while frame >= len(self.used_at):
            self.used_at = append(self.used_at, 0)
        self.used_at[frame] = self.residents.now()
        self.queue.add(0, frame)

    def replace(self, frame: i64) -> None:
        self.used_at[frame] = self.residents.now()
        self.queue.refresh(0, frame)

    def victim(self) -> i64:
        residents, now = self.residents, self.residents.now()
        fallback: i64 = NOTHING
        writing = False
        n_left = min(self.scan, residents.count)
        while n_left > 0:
            frame = self.queue.hands[0]
            self.queue.pass_over(0, frame)
            if residents.clear_referenced(frame):
                self.used_at[frame] = now
                continue
            n_left -= 1
            outside = now - self.used_at[frame] > self.window
            if outside and not residents.dirty(frame):
                return frame
            if not writing and (fallback < 0 or self.used_at[frame] < self.used_at[fallback]):
                fallback = frame
                writing = outside
                if writing:
                    residents.write_back(frame)
        return fallback

    def reason(self, frame: i64) -> str:
        age = self.residents.now() - self.used_at[frame]
        where = "outside the window" if age > self.window else "the longest that the hand saw"
        return f"unused for {age} accesses, {where}"

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        return {"last use": self.used_at[frame]}
