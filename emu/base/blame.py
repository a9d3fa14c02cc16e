"""Report a mistake in a user's plug-in at its line, and not as a bug in emu."""

import inspect
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from emu.base.errors import Enough, InputError, Place

SEALED = "inherit from compiled"  # in mypyc's error
SEALED_ADVICE = "subclass the family's base class, and not a built-in plug-in"


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("emu.")


def blame(kind: type, method: str, problem: str, line: int | None = None) -> InputError:
    """Without a line, the place is the start of the method."""
    code = getattr(vars(kind).get(method), "__code__", None)
    place = Place(inspect.getfile(kind), line or (code.co_firstlineno if code else 1), 1)
    return InputError(place, f"`{method}` of {kind.__name__} {problem}")


@contextmanager
def blaming(kinds: Collection[type]) -> Iterator[None]:
    """An exception that one of these classes caused becomes an InputError."""
    try:
        yield
    except (InputError, OSError, MemoryError, Enough):
        raise
    except (Exception, SystemExit) as error:
        original: BaseException = error
        while type(original.__cause__) is type(original):  # SimPy raises a copy
            assert original.__cause__ is not None
            original = original.__cause__
        for kind in kinds:
            if fault := _fault(kind, original):
                raise fault from error
        raise


def _inherits(kind: type, method: str) -> bool:
    """Whether the class has the method, and only from emu."""
    owners = [owner for owner in kind.__mro__ if method in vars(owner)]
    return bool(owners) and is_built_in(owners[0])


def _has_sealed_base(kind: Any) -> bool:
    """mypyc lets such a class be defined, and objects only when one is made."""
    try:
        kind.__new__(kind)
    except TypeError as error:
        return SEALED in str(error)
    return False


def _fault(kind: type, error: BaseException) -> InputError | None:
    frames = traceback.extract_tb(error.__traceback__)
    innermost, raised = frames[-1].name, f"raised {type(error).__name__}: {error}"
    if isinstance(error, NotImplementedError) and _inherits(kind, innermost):
        return blame(kind, innermost, "is not implemented; define it")
    if SEALED in str(error) and _has_sealed_base(kind):
        return InputError(Place(inspect.getfile(kind), 1, 1), f"{kind.__name__}: {SEALED_ADVICE}")
    for frame in reversed(frames):
        if frame.filename == inspect.getfile(kind):
            return blame(kind, frame.name, raised, frame.lineno)
    # What follows fails before any line of the plug-in has run.
    owner, _, method = str(error).partition("()")[0].rpartition(".")
    if isinstance(error, TypeError) and owner == kind.__qualname__:
        return blame(kind, method, raised)
    if isinstance(error, AttributeError) and isinstance(error.obj, kind):
        return blame(kind, str(error.name), "is missing; define it, or call super().__init__")
    return None
