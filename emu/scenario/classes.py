"""Lay out a scenario's `classes`, and compile their methods."""

from emu.base.document import Node, Text
from emu.base.errors import InputError, unknown
from emu.gc.objects import Layout
from emu.runtime.frame import Procedure
from emu.scenario.unit import Unit


def layout_of(unit: Unit, name: Text) -> Layout:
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


def _method(unit: Unit, title: str, body: Node | None, arguments: list[str]) -> Procedure | None:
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
