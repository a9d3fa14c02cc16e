# compiled
"""Run a user's replacement policy, so that a mistake in it is reported at its place."""

import inspect
from typing import final

from mypy_extensions import i64

from emu.base.errors import InputError, Place
from emu.base.plugins import Chosen, raised_at
from emu.vm.policy import Policy, Residents


def create_policy(chosen: Chosen, residents: Residents) -> Policy:
    if chosen.kind.__module__.startswith("emu."):
        built_in: Policy = chosen.create(residents)
        return built_in
    return _Guarded(chosen, residents)


def blame(chosen: Chosen, method: str, problem: str, error: Exception | None = None) -> InputError:
    """The place is the plug-in's line that raised, or else the start of its method."""
    file = inspect.getfile(chosen.kind)
    code = getattr(vars(chosen.kind).get(method), "__code__", None)
    line = (raised_at(error, file) if error else None) or (code.co_firstlineno if code else 1)
    return InputError(Place(file, line, 1), f"`{method}` of policy {chosen.name} {problem}")


@final
class _Guarded(Policy):
    def __init__(self, chosen: Chosen, residents: Residents) -> None:
        super().__init__(residents)
        self.chosen = chosen
        try:
            self.inner: Policy = chosen.create(residents)
        except Exception as error:
            raise self._failed("__init__", error) from error
        if not hasattr(self.inner, "residents"):
            raise blame(chosen, "__init__", "must call super().__init__(residents)")
        self.wants_touches = self.inner.wants_touches
        self.counts_touches = self.inner.counts_touches
        self.interval = self.inner.interval

    def insert(self, frame: i64) -> None:
        try:
            self.inner.insert(frame)
        except Exception as error:
            raise self._failed("insert", error) from error

    def touch(self, frame: i64) -> None:
        try:
            self.inner.touch(frame)
        except Exception as error:
            raise self._failed("touch", error) from error

    def remove(self, frame: i64) -> None:
        try:
            self.inner.remove(frame)
        except Exception as error:
            raise self._failed("remove", error) from error

    def replace(self, frame: i64) -> None:
        try:
            self.inner.replace(frame)
        except Exception as error:
            raise self._failed("replace", error) from error

    def tick(self) -> None:
        try:
            self.inner.tick()
        except Exception as error:
            raise self._failed("tick", error) from error

    def victim(self) -> i64:
        frame = self._ask("victim", [])
        if not (isinstance(frame, int) and 0 <= frame < 1 << 60 and self.residents.holds(frame)):
            problem = f"gave {frame!r}; return a frame that was inserted, and not since removed"
            raise blame(self.chosen, "victim", problem)
        return frame

    def reason(self, frame: i64) -> str:
        return str(self._ask("reason", [frame]))

    def _ask(self, method: str, arguments: list[int]) -> object:
        """Call a method whose result may be of any type."""
        try:
            return getattr(self.inner, method)(*arguments)
        except Exception as error:
            raise self._failed(method, error) from error

    def _failed(self, method: str, error: Exception) -> InputError:
        if isinstance(error, NotImplementedError):
            return blame(self.chosen, method, "is not implemented; define it", error)
        return blame(self.chosen, method, f"raised {type(error).__name__}: {error}", error)
