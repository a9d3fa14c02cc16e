# compiled
"""Resolve the names in one procedure's expressions, and compile them."""

from typing import final

from emu.base import operators as op
from emu.base.constants import NAMED, Constants, check_dimension
from emu.base.document import Text
from emu.base.errors import InputError, unknown
from emu.base.expression import Binary, Call, Field, Name, Number, Subscript, Tree, parse
from emu.runtime.code import Expr
from emu.runtime.expressions import (
    Arithmetic,
    BuiltinCall,
    Constant,
    ElementOf,
    FieldOf,
    Global,
    Logical,
    Variable,
)
from emu.runtime.frame import Procedure
from emu.scenario.uses import Block, Use
from emu.scenario.vocabulary import vocabulary


@final
class Scope:
    """A name is, in this order: a variable, a global, a param, or built in.

    A variable must be assigned above its first use, or else later in a loop around that use.
    A param is a variable that starts with the param's value.
    """

    def __init__(
        self, procedure: Procedure, globals: list[str], constants: Constants, fields: list[str]
    ) -> None:
        self.procedure = procedure
        self.globals = {name: index for index, name in enumerate(globals)}
        self.constants = constants
        self.fields = fields
        self.builtins = vocabulary().builtins
        self.slots: dict[str, int] = {}
        self.assigned: set[str] = set(procedure.arguments)
        self.loop_depth = 0
        self.use = Use(Block(None, False))  # of the step being compiled
        self.used_early: dict[str, InputError] = {}
        for name in procedure.arguments:
            self._variable(name, 0)

    def expression(self, written: Text, dimension: str = "") -> Expr:
        tree = parse(written)
        check_dimension(written, tree, dimension)
        compiled = self._compile(written, tree)
        self.use.expressions.append((compiled, False))
        return compiled

    def target(self, written: Text) -> Expr:
        """Something to assign to: a variable, a global, a field or an element."""
        tree = parse(written)
        if isinstance(tree, Name):
            if tree.name in NAMED or tree.name in ("now", "page_size"):
                raise InputError(written.place, f"'{tree.name}' is built in; choose another name")
            if tree.name in self.slots or tree.name not in self.globals:
                self.assigned.add(tree.name)
        target = self._compile(written, tree)
        if not isinstance(target, (Variable, Global, FieldOf, ElementOf)):
            raise InputError(
                written.place, f"cannot assign to '{written}'; name a variable or field"
            )
        self.use.expressions.append((target, True))
        return target

    def hidden(self) -> Variable:
        """A variable for the compiler's own use."""
        return self._variable(f"#{len(self.slots)}", 0)

    def knows(self, name: str) -> bool:
        return name in self.assigned or name in self.globals

    def enter_loop(self) -> None:
        self.loop_depth += 1

    def leave_loop(self) -> None:
        self.loop_depth -= 1
        if self.loop_depth == 0:
            for name, error in self.used_early.items():
                if name not in self.assigned:
                    raise error
            self.used_early = {}

    def _variable(self, name: str, initial: int) -> Variable:
        if name not in self.slots:
            self.slots[name] = len(self.slots)
            self.procedure.variables.append(name)
            self.procedure.initial.append(initial)
        return Variable(self.slots[name])

    def _compile(self, text: Text, tree: Tree) -> Expr:
        if isinstance(tree, Number):
            return Constant(self.constants.literal(tree))
        if isinstance(tree, Name):
            return self._name(text, tree)
        if isinstance(tree, Binary):
            return self._binary(text, tree)
        if isinstance(tree, Field):
            return self._field(text, tree)
        if isinstance(tree, Subscript):
            return ElementOf(self._compile(text, tree.owner), self._compile(text, tree.index))
        assert isinstance(tree, Call)
        return self._call(text, tree)

    def _name(self, text: Text, tree: Name) -> Expr:
        name = tree.name
        if name in self.slots:
            return Variable(self.slots[name])
        if name in self.globals:
            return Global(self.globals[name])
        if name in self.constants.params:
            written: Text = self.constants.params[name]
            return self._variable(name, self.constants.number(written, ""))
        if name in self.assigned:
            return self._variable(name, 0)
        if name in NAMED:
            return Constant(NAMED[name])
        if name in self.builtins and not self.builtins[name].arguments:
            return BuiltinCall(self.builtins[name].evaluate, [])
        known = [*sorted(self.assigned), *self.globals, *self.constants.params, *self.builtins]
        message = unknown("name", name, [*known, *NAMED], "set it first with `let` or `as`")
        error = InputError(text.at(tree.offset), message)
        if self.loop_depth == 0:
            raise error
        self.used_early[name] = error
        return self._variable(name, 0)

    def _binary(self, text: Text, tree: Binary) -> Expr:
        left, right = self._compile(text, tree.left), self._compile(text, tree.right)
        if tree.operator == op.AND or tree.operator == op.OR:
            return Logical(tree.operator == op.OR, left, right)
        if not (isinstance(left, Constant) and isinstance(right, Constant)):
            return Arithmetic(tree.operator, left, right)
        try:
            return Constant(op.apply(tree.operator, left.n, right.n))
        except ArithmeticError as error:
            raise InputError(text.at(tree.offset), str(error)) from None

    def _field(self, text: Text, tree: Field) -> Expr:
        owner = tree.owner
        if isinstance(owner, Name) and not self.knows(owner.name):
            dotted = f"{owner.name}.{tree.name}"
            if dotted in self.builtins:
                return BuiltinCall(self.builtins[dotted].evaluate, [])
            family = [name for name in self.builtins if name.startswith(owner.name + ".")]
            if family:
                raise InputError(text.at(tree.offset), unknown("name", dotted, family))
        compiled = self._compile(text, owner)
        if tree.name not in self.fields:
            raise InputError(text.at(tree.offset), unknown("field", tree.name, self.fields))
        return FieldOf(compiled, tree.name)

    def _call(self, text: Text, tree: Call) -> Expr:
        functions = {name: each for name, each in self.builtins.items() if each.arguments}
        if tree.name not in functions:
            raise InputError(text.at(tree.offset), unknown("function", tree.name, functions))
        builtin = functions[tree.name]
        if len(tree.arguments) != len(builtin.arguments):
            usage = f"{tree.name}({', '.join(builtin.arguments)})"
            raise InputError(text.at(tree.offset), f"wrong number of arguments; write {usage}")
        return BuiltinCall(builtin.evaluate, [self._compile(text, each) for each in tree.arguments])
