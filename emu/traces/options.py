"""Check what a user says about reading a trace, as options of a command or keys of a step."""

import re
from collections.abc import Mapping
from typing import Any

from emu.base.constants import Constants
from emu.base.document import Node, Text, as_list, as_text, to_node
from emu.base.errors import InputError, Place, unknown
from emu.base.plugins import Plugins
from emu.base.scalars import Choice, Flag, Integer, Scalar
from emu.traces.columns import BASE_NAMES, checked_columns
from emu.traces.detect import Spelling, as_command, detect_format
from emu.traces.reader import FORMATS, KINDS, UNLIMITED, Reader, Replay

_MOST = UNLIMITED >> 1
SCALARS: dict[str, Scalar[Any]] = {
    "base": Integer(2, 16),
    "skip_lines": Integer(0, _MOST),
    "only": Choice(*KINDS),
    "split": Flag(),
    "skip_bad": Flag(),
    "skip": Integer(0, _MOST),
    "warmup": Integer(0, _MOST),
    "limit": Integer(1, _MOST),
}
NAMES = ("format", "columns", "function", *SCALARS)
_FOR_SOME_FORMATS = ("columns", "base", "skip_lines", "function")


class Options:
    """`nodes` are those of NAMES that were given. `format` is known once `reader` has returned."""

    def __init__(
        self, nodes: Mapping[str, Node], constants: Constants, spell: Spelling = as_command
    ) -> None:
        self.nodes = nodes
        self.spell = spell
        self.values = {n: SCALARS[n].parse(nodes[n], constants) for n in SCALARS if n in nodes}
        self.format = constants.word(as_text(nodes["format"])).lower() if "format" in nodes else ""
        if self.values.get("base", 10) not in BASE_NAMES:
            raise InputError(nodes["base"].place, "write 2, 10 or 16")
        if "function" in nodes:
            self.values["function"] = str(constants.substitute(as_text(nodes["function"])))
        if "columns" in nodes:
            self.values["columns"] = _columns(nodes["columns"], constants)
            self.format = self.format or "table"
        elif self.format == "table":
            problem = "a table needs its columns named, as in --columns op,address"
            raise InputError(nodes["format"].place, problem)

    @classmethod
    def of(cls, arguments: Mapping[str, object]) -> "Options":
        """From a command's options, or keywords in Python."""
        nodes = {}
        for name, value in arguments.items():
            place = Place(f"--{name.replace('_', '-')}")
            if name not in NAMES:
                raise InputError(place, unknown("argument of `replay`", name, NAMES))
            nodes[name] = to_node(value, place)
        return cls(nodes, Constants())

    def written(self) -> dict[str, object]:
        """As keys of the step."""
        return {"format": self.format} | self.values

    def reader(
        self, path: str, plugins: Plugins, address_bits: int = 64, page_shift: int = 4
    ) -> Reader:
        """One that is closed: it says how the trace will be read, and more can be made like it."""
        values = dict(self.values)
        if not self.format:
            skip_lines, base = values.get("skip_lines", 0), values.get("base", 0)
            self.format = detect_format(path, plugins, skip_lines, base, self.spell)
        kind: type[Reader] | None = plugins.find(FORMATS, self.format)
        if kind is None:
            problem = unknown("trace format", self.format, plugins.names(FORMATS))
            raise InputError(self.nodes["format"].place, problem)
        self._refuse_idle(kind)
        kinds = KINDS[values.pop("only", "all")]
        reader = kind(Replay(path, address_bits, page_shift, kinds, **values))
        reader.close()
        return reader

    def _refuse_idle(self, kind: type[Reader]) -> None:
        idle = [name for name in _FOR_SOME_FORMATS if name not in kind.takes]
        for name in [*idle, *["only", "split"] * kind.allocates]:
            if name in self.nodes:
                subject = "an allocation trace" if kind.allocates else f"format {self.format}"
                problem = f"`{name}` has no effect on {subject}; remove it"
                raise InputError(self.nodes[name].place, problem)


def _columns(node: Node, constants: Constants) -> tuple[str, ...]:
    if isinstance(node, Text):
        names = re.split(r"\s*,\s*|\s+", constants.substitute(node).strip())
    else:
        names = [str(as_text(item)) for item in as_list(node)]
    return checked_columns([name.lower() for name in names], node.place)
