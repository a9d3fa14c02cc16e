# compiled
"""Check what a user's replacement policy answers, before the pager acts on it."""

from typing import Any, final

from mypy_extensions import i64

from emu.base.blame import blame, is_built_in
from emu.base.plugins import Chosen
from emu.vm.policy import Policy, Residents


def create_policy(chosen: Chosen, residents: Residents) -> Policy:
    policy: Policy = chosen.create(residents)
    return policy if is_built_in(chosen.kind) else _Guarded(policy, residents)


@final
class _Guarded(Policy):
    def __init__(self, inner: Any, residents: Residents) -> None:
        super().__init__(residents)
        if not hasattr(inner, "residents"):
            raise blame(type(inner), "__init__", "must call super().__init__(residents)")
        self.inner: Any = inner  # so that a result of any type reaches the check
        self.wants_touches = bool(inner.wants_touches)
        self.counts_touches = bool(inner.counts_touches)
        self.interval = inner.interval

    def insert(self, frame: i64) -> None:
        self.inner.insert(frame)

    def touch(self, frame: i64) -> None:
        self.inner.touch(frame)

    def remove(self, frame: i64) -> None:
        self.inner.remove(frame)

    def replace(self, frame: i64) -> None:
        self.inner.replace(frame)

    def tick(self) -> None:
        self.inner.tick()

    def victim(self) -> i64:
        frame: object = self.inner.victim()
        if not (isinstance(frame, int) and 0 <= frame < 1 << 60 and self.residents.holds(frame)):
            problem = f"gave {frame!r}; return a frame that was inserted, and not since removed"
            raise blame(type(self.inner), "victim", problem)
        return frame

    def reason(self, frame: i64) -> str:
        return str(self.inner.reason(frame))
