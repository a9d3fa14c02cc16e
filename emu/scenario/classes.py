"""A scenario's `classes`."""

from typing import TYPE_CHECKING, Annotated, Any

from emu.base.document import Map, Node, Text
from emu.base.errors import InputError, unknown
from emu.base.scalars import Flag, Identifier, Size
from emu.base.section import ListOf, Section, Unread, key
from emu.gc.objects import Layout
from emu.runtime.code import Procedure

if TYPE_CHECKING:
    from emu.scenario.unit import Unit

Names = ListOf[Annotated[str, Identifier()]]
Method = Annotated[Any, Unread({"type": ["array", "string"], "items": {"$ref": "#/$defs/Step"}})]


class ClassSpec(Section):
    size: Annotated[int | None, Size(0, 1 << 30)] = key(
        None, "In bytes, without any header. By default, and at least, a word for each field."
    )
    refs: Names = key([], "Fields that hold references. They come first, and start as null.")
    fields: Names = key([], "Fields that hold numbers.")
    cbase: Annotated[bool, Flag()] = key(
        False, "Derived from CBase: `new` clears it, and the cleanup stack runs its destructor."
    )
    args: Names = key([], "The constructor's arguments.")
    constructor: Method = key(None, "Steps, or a procedure's name. `this` is the object.")
    destructor: Method = key(None, "Likewise.")

    def check(self, node: Map) -> None:
        names = self.refs + self.fields
        if twice := [name for name in names if names.count(name) > 1]:
            place = node.where("refs", "fields")
            raise InputError(place, f"two fields are named '{twice[0]}'; rename one")
        if self.size is not None and self.size < 4 * len(names):
            message = f"{len(names)} fields do not fit {self.size} bytes"
            raise InputError(node.where("size"), f"{message}; write {4 * len(names)} or more")
        if self.args and self.constructor is None:
            raise InputError(node.where("args"), "`args` needs a `constructor` to use them")


def layout_of(unit: "Unit", name: Text) -> Layout:
    """The class, with its constructor and destructor compiled for this unit's process."""
    specs = unit.program.scenario.classes
    if name not in specs:
        raise InputError(name.place, unknown("class", name, specs))
    if name not in unit.layouts:
        spec, word = specs[name], unit.config.mmu.word_size
        size = max(spec.size or 0, word * len(spec.refs + spec.fields), 1)
        layout = unit.layouts[name] = Layout(str(name), size, spec.refs, spec.fields, word)
        layout.cbase = spec.cbase
        layout.constructor = _method(unit, f"{name}'s constructor", spec.constructor, spec.args)
        layout.destructor = _method(unit, f"{name}'s destructor", spec.destructor, [])
        layout.arguments = layout.constructor.arguments[1:] if layout.constructor else []
        if layout.destructor is not None and len(layout.destructor.arguments) > 1:
            raise InputError(spec.destructor.place, "a destructor takes no arguments but `this`")
        unit.program.compiled.add(f"class {name}")
    return unit.layouts[name]


def _method(unit: "Unit", title: str, body: Node | None, arguments: list[str]) -> Procedure | None:
    if body is None:
        return None
    if isinstance(body, Text) and body:
        procedures = unit.program.scenario.procedures
        if body not in procedures:
            raise InputError(body.place, unknown("procedure", body, procedures))
        unit.program.compiled.add(body)
        arguments = [name for name in procedures[body].args or arguments if name != "this"]
        body = procedures[body].steps
    return unit.declare(title, ["this", *arguments], body)
