"""Check a user's plug-in as it runs, before emu acts on its answers.

A family says what a right answer is in a subclass of `Contract`, which its `Family` names.
Built-in plug-ins are checked by the tests instead, and pay nothing.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from emu.base.blame import blame, is_built_in


class WrongAnswer(Exception):
    """Its text goes on from "`victim` of Mru ...", and says what to return instead."""


class Contract:
    """What a family asks of its plug-ins. Each plug-in object gets one, once it has been made.

    A method here checks the plug-in's method of the same name. It takes the answer and then the
    call's arguments, and returns the answer for emu to use, or raises WrongAnswer:

        def victim(self, frame: object) -> int:
            if frame not in self.plugin.residents:
                raise WrongAnswer(f"gave {frame!r}; return a resident frame")
            return frame

    Calls that such a method of the plug-in makes to its others are not checked.
    """

    super_init: ClassVar[str]  # the arguments that a plug-in must pass to `super().__init__`
    set_by_init: ClassVar[str]  # an attribute which shows that it did

    def __init__(self, plugin: Any, *arguments: Any) -> None:
        """`arguments` are those that the plug-in was made with."""
        self.plugin = plugin


def returns(kind: Any, wanted: str) -> Callable[..., Any]:
    """A check that the answer is an instance of `kind`, which `wanted` puts in words."""

    def check(contract: Contract, answer: object, *arguments: object) -> object:
        if not isinstance(answer, kind):
            raise WrongAnswer(f"returned {answer!r:.60}, not {wanted}")
        return answer

    return check


def ignored(contract: Contract, answer: object, *arguments: object) -> None:
    """The check for a method whose answer means nothing. Compiled callers accept only None."""


@cache
def checked(kind: Any, base: type, contract: type[Contract]) -> type:
    """A subclass of the user's class `kind`, which keeps to `contract` or raises InputError."""

    def __init__(self: Any, *arguments: object, **options: object) -> None:
        kind.__init__(self, *arguments, **options)
        if not hasattr(self, contract.set_by_init):
            raise blame(kind, "__init__", f"must call super().__init__({contract.super_init})")
        self._contract = contract(self, *arguments)

    members: dict[str, object] = {"__init__": __init__, "_contract": None}
    for name in dir(contract):
        if not name.startswith("_") and callable(check := getattr(contract, name)):
            owner = next((each for each in kind.__mro__ if name in vars(each)), base)
            if owner not in base.__mro__:
                members[name] = _checked_method(kind, owner, name, check)
    return type(kind.__name__, (kind,), members)


def _checked_method(kind: Any, owner: type, name: str, check: Callable[..., Any]) -> object:
    def call(self: Any, *arguments: object, **keywords: object) -> object:
        method, contract = getattr(super(type(self), self), name), self._contract
        if contract is None or keywords:  # the plug-in is calling itself
            return method(*arguments, **keywords)
        self._contract = None
        try:
            return check(contract, method(*arguments), *arguments)
        except WrongAnswer as wrong:
            raise blame(kind if is_built_in(owner) else owner, name, str(wrong)) from None
        finally:
            self._contract = contract

    return call
