"""Every step, built-in name and field that the modules in `steps` declare."""

import importlib
from functools import cache
from typing import Any, NamedTuple

from emu.base.plugins import modules_in, subclasses_in
from emu.runtime.code import Instruction
from emu.scenario.syntax import Builtin

_PACKAGE = "emu.scenario.steps"


class Vocabulary(NamedTuple):
    steps: dict[str, Any]  # classes, by the name that users write
    builtins: dict[str, Builtin]
    fields: dict[str, str]  # of handles, with their meanings; a module lists them as `FIELDS`


@cache
def vocabulary() -> Vocabulary:
    found = Vocabulary({}, {}, {})
    for name in modules_in(_PACKAGE):
        module = importlib.import_module(f"{_PACKAGE}.{name}")
        for kind in subclasses_in(module, Instruction):
            if hasattr(kind, "syntax"):
                found.steps[kind.syntax.name] = kind
        found.builtins.update({each.name: each for each in getattr(module, "BUILTINS", ())})
        found.fields.update(getattr(module, "FIELDS", {}))
    return found
