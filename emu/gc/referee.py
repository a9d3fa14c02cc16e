"""Check what a user's own collector gives back, and blame its file for what it gets wrong."""

from collections.abc import Callable, Iterable
from functools import cache
from types import NoneType
from typing import Any

from emu.base.blame import blame, is_built_in

_ACTIVITY = (Iterable, "an activity; give the method a `yield`, or return another activity")
# By method: what it may return, and how to say so.
_RETURNS: dict[str, tuple[Any, str]] = {
    "place": (int, "True or False"),
    "frees_by_itself": (bool, "True or False"),
    "collect": _ACTIVITY,
    "relieve": _ACTIVITY,
    "make_room": _ACTIVITY,
    "open_cycle": _ACTIVITY,
    "step_cycle": _ACTIVITY,
    "close_cycle": _ACTIVITY,
    "trace": _ACTIVITY,
    "background": ((Iterable, NoneType), "an activity or None"),
    "extent": (int, "a number of bytes"),
    "free_lengths": (list, "a list of lengths"),
    "totals": (dict, "a dict of totals"),
    **dict.fromkeys(
        ("close", "on_read", "on_write", "referenced", "unreferenced", "published"),
        (NoneType, "None"),
    ),
}


@cache
def refereed(kind: Any) -> Any:
    """The class to make. For a user's, it is a subclass that checks each method of theirs."""
    if is_built_in(kind):
        return kind
    methods: dict[str, Any] = {}
    for owner in reversed(kind.__mro__):
        if owner is not object and not is_built_in(owner):
            methods |= {name: _checked(owner, name) for name in _RETURNS if name in vars(owner)}

    def __init__(self: Any, *arguments: object, **options: object) -> None:
        kind.__init__(self, *arguments, **options)
        if not hasattr(self, "ground"):
            call = "super().__init__(process, name, ground, **options)"
            raise blame(kind, "__init__", f"must call {call}")

    return type(kind.__name__, (kind,), methods | {"__init__": __init__})


def _checked(owner: type, method: str) -> Callable[..., object]:
    allowed, wanted = _RETURNS[method]

    def call(self: Any, *arguments: Any, **keywords: object) -> object:
        result = vars(owner)[method].__get__(self)(*arguments, **keywords)
        if not isinstance(result, allowed):
            raise blame(owner, method, f"returned {result!r:.60}, not {wanted}")
        if method != "place":
            return result
        address, chunk = arguments[1].address, self.ground.chunk
        if result and not (isinstance(address, int) and 0 < address - chunk.base <= chunk.reserved):
            problem = f"returned True with obj.address {address!r}; set it from a space's `take`"
            raise blame(owner, method, problem)
        return bool(result)

    return call
