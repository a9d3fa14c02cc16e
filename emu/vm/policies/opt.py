# compiled
"""The optimal policy (Belady, 1966). Of pages never used again, the last loaded goes.

It learns the future from a rehearsal of the run, which `emu.runs.oracle` makes.
"""

from typing import ClassVar, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.errors import InputError, Place
from emu.base.intmap import IntMap
from emu.vm.policies._queue import QueuePolicy
from emu.vm.policies._ranked import RankedPolicy
from emu.vm.policy import Policy, Residents

_NEVER: Final = 1 << 62


@final
class _Recorder(QueuePolicy):
    """Notes, for each reference, the number of the next one to the same page."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches, self.acts = True, False
        self.next_uses = vec[i64]()
        self.latest = IntMap()  # by page
        self.saw_huge_page = self.saw_eviction = False

    def victim(self) -> i64:
        self.saw_eviction = True
        return super().victim()

    def insert(self, frame: i64) -> None:
        if self.residents.pages.order(self.residents.page(frame)) > 0:
            self.saw_huge_page = True
        self.queue.add(0, frame)
        self._load(frame)

    def replace(self, frame: i64) -> None:
        self.queue.refresh(0, frame)
        self._load(frame)

    def touch(self, frame: i64) -> None:
        page = self.residents.page(frame)
        self.next_uses[self.latest.get(page)] = len(self.next_uses)
        self._note(page)

    def _load(self, frame: i64) -> None:
        if self.residents.was_evicted(frame):
            self.touch(frame)
        else:
            self._note(self.residents.page(frame))

    def _note(self, page: i64) -> None:
        self.latest.put(page, len(self.next_uses))
        self.next_uses = append(self.next_uses, _NEVER)


@final
class Opt(RankedPolicy):
    """A rank is minus the number of the page's next reference."""

    summary: ClassVar[str] = "Evicts the page whose next access is furthest off. For one thread."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.next_uses = vec[i64]()
        self.n_references: i64 = 0
        self.expected = IntMap()  # by page that was evicted: its next reference
        self.pages = vec[i64]()  # by frame
        self.place = Place("paging.policy")

    def recorder(self, residents: Residents) -> Policy:
        """The policy that takes this one's place in a rehearsal."""
        return _Recorder(residents)

    def learn_from(self, recorder: Policy, place: Place) -> None:
        assert isinstance(recorder, _Recorder)
        if recorder.saw_huge_page and recorder.saw_eviction:
            raise InputError(
                place,
                "policy opt cannot choose victims in a run that gets huge pages: each eviction "
                "changes which pages can be huge, so the page needed last may not be the best to "
                "evict; set paging.huge to never, or choose another paging.policy, such as lru",
            )
        self.next_uses = recorder.next_uses
        self.place = place

    def insert(self, frame: i64) -> None:
        while frame >= len(self.pages):
            self.pages = append(self.pages, 0)
        page = self.pages[frame] = self.residents.page(frame)
        due = self.expected.get(page) if self.residents.was_evicted(frame) else self.n_references
        self.add(frame, -self._next_use(due), -self.n_references)

    def touch(self, frame: i64) -> None:
        self.rank(frame, -self._next_use(-self.ranks[frame]))

    def remove(self, frame: i64) -> None:
        self.expected.put(self.pages[frame], -self.ranks[frame])
        super().remove(frame)

    def reason(self, frame: i64) -> str:
        if self.ranks[frame] == -_NEVER:
            return "never used again"
        return f"next used furthest off, in {-self.ranks[frame] - self.n_references} references"

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        """The very next reference is 1 away."""
        if self.ranks[frame] == -_NEVER:
            return {"next use": "never"}
        return {"next use": 1 - self.ranks[frame] - self.n_references}

    def _next_use(self, due: i64) -> i64:
        """Count a reference that the rehearsal put at `due`."""
        if due != self.n_references or due >= len(self.next_uses):
            log = self.residents.log
            raise InputError(
                self.place._replace(line=log.line or self.place.line, column=1),
                "policy opt must know the future, but the accesses here depend on timing: they "
                "changed when the page faults did; choose another paging.policy, such as lru",
            )
        self.n_references += 1
        return self.next_uses[due]
