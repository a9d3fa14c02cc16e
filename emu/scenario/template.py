# compiled
"""Text with values in it: what `print` shows, and the names of kernel objects."""

import re
from typing import Final, final

from emu.base.document import Text, text
from emu.base.errors import InputError, Place
from emu.runtime.code import Expr, Value, number_of
from emu.runtime.task import Task
from emu.scenario.step import Args

_PLACEHOLDER: Final = re.compile(r"\{\{|\}\}|\{([^{}:]*)(?::([^{}]*))?\}|[{}]")
_FORMAT: Final = re.compile(r"#?0?[0-9]{0,2},?[dxXbo]?")


class Named(Value):
    """A value that shows in text as its name, if it has one."""

    def __init__(self, name: str) -> None:
        self.name = name


@final
class Template:
    """Text with `{expression}` or `{expression:#x}` in it."""

    def __init__(self, args: Args, written: Text) -> None:
        self.texts = [""]
        self.placeholders: list[Text] = []
        self.formats: list[str] = []
        end = 0
        for match in _PLACEHOLDER.finditer(written):
            self.texts[-1] += written[end : match.start()]
            end = match.end()
            if match[0] in ("{{", "}}"):
                self.texts[-1] += match[0][0]
            elif match[1] is None:
                message = f"this '{match[0]}' has no partner; double it for a plain brace"
                raise InputError(written.at(match.start()), message)
            else:
                self._placeholder(args, text(match[1], written.at(match.start(1))), match[2] or "")
        self.texts[-1] += written[end:]
        self.values: list[Expr] = args.scope.expressions(self.placeholders)

    def _placeholder(self, args: Args, inner: Text, spec: str) -> None:
        param = args.unit.constants.text_param(inner.strip())
        if param is not None and not args.scope.knows(inner.strip()):
            self.texts[-1] += param
            return
        check_format(spec, inner.place)
        self.placeholders.append(inner)
        self.formats.append(spec)
        self.texts.append("")

    def render(self, task: Task) -> str:
        pieces = [self.texts[0]]
        for i in range(len(self.values)):
            value, spec = self.values[i].value(task), self.formats[i]
            if isinstance(value, Named) and value.name and not spec:
                pieces.append(value.name)
            else:
                pieces.append(format(number_of(value), spec))
            pieces.append(self.texts[i + 1])
        return "".join(pieces)


def check_format(spec: str, place: Place) -> None:
    if _FORMAT.fullmatch(spec) is None or ("," in spec and spec[-1] not in ",d"):
        raise InputError(place, f"unknown format '{spec}'; write one such as #x, 04d or ,")
