# compiled
"""Symbian's live list: a queue of young pages, followed by one of old pages.

Old pages are resident but hidden. An access to one is a soft fault, which makes it young again.
An access to a young page changes nothing. Frames that are still empty count as old.
"""

from typing import ClassVar, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.ring_lists import NOTHING, RingLists
from emu.base.scalars import Integer
from emu.vm.policy import Policy, Residents

_YOUNG: Final = 0
_OLD: Final = 1


@final
class LiveList(Policy):
    summary: ClassVar[str] = "Symbian's young and old queues, with a soft fault on an old page."
    options: ClassVar[dict[str, Option]] = {
        "ratio": Option(Integer(1, 1 << 16), 3, "Young pages for each old one.")
    }

    def __init__(self, residents: Residents, ratio: int) -> None:
        super().__init__(residents)
        self.wants_touches = False
        self.max_young: i64 = max(int(residents.capacity) * ratio // (ratio + 1), 1)
        self.n_young: i64 = 0
        self.queues = RingLists(2)
        self.queue_of = vec[i64]()

    def insert(self, frame: i64) -> None:
        while frame >= len(self.queue_of):
            self.queue_of = append(self.queue_of, _YOUNG)
        self._join(_YOUNG, frame)
        if self.n_young > self.max_young:
            eldest = self.queues.hands[_YOUNG]
            self.remove(eldest)
            self._join(_OLD, eldest)
            self.residents.hide(eldest)

    def touch(self, frame: i64) -> None:
        self.replace(frame)

    def remove(self, frame: i64) -> None:
        self.queues.remove(self.queue_of[frame], frame)
        if self.queue_of[frame] == _YOUNG:
            self.n_young -= 1

    def victim(self) -> i64:
        frame = self.queues.hands[_OLD]
        return self.queues.hands[_YOUNG] if frame == NOTHING else frame

    def reason(self, frame: i64) -> str:
        return "last of the old pages" if self.queue_of[frame] == _OLD else "last of the young"

    def describe_order(self) -> list[int]:
        return self.queues.items(_OLD) + self.queues.items(_YOUNG)

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        return {"queue": "old" if self.queue_of[frame] == _OLD else "young"}

    def _join(self, queue: i64, frame: i64) -> None:
        self.queues.add(queue, frame)
        self.queue_of[frame] = queue
        if queue == _YOUNG:
            self.n_young += 1
