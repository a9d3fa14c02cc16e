# compiled
"""Resolve the names in one procedure's expressions, and compile them."""

from collections.abc import Callable
from typing import final

from librt.vecs import append

from emu.base import operators as op
from emu.base.constants import NAMED, Constants, check_dimension
from emu.base.document import Text
from emu.base.document import text as as_name
from emu.base.errors import InputError, unknown
from emu.base.expression import Binary, Field, Invocation, Name, Number, Subscript, Tree, parse
from emu.runtime.code import Expr, Instruction
from emu.runtime.control import Assign, CallInto, Skip
from emu.runtime.expressions import (
    Arithmetic,
    BuiltinCall,
    Constant,
    FieldOf,
    Global,
    Logical,
    Variable,
)
from emu.runtime.frame import Procedure
from emu.scenario import hints
from emu.scenario.subscripts import ElementOf
from emu.scenario.unit import Unit
from emu.scenario.uses import LexicalBlock, Use
from emu.scenario.vocabulary import vocabulary


@final
class Scope:
    """A name is, in this order: a variable, a global, a param, or built in.

    A variable must be assigned above its first use, or else later in a loop around that use.
    A param is a variable that starts with the param's value.

    An expression cannot wait, and a procedure can. So each call in one is *hoisted*: it becomes an
    instruction before the step, and the expression reads its result from a temporary variable.
    """

    def __init__(self, unit: Unit, procedure: Procedure) -> None:
        self.unit = unit
        self.procedure = procedure
        self.globals = {name: index for index, name in enumerate(unit.globals)}
        self.constants: Constants = unit.constants
        self.builtins = vocabulary().builtins
        self.slots: dict[str, int] = {}
        self.assigned: set[str] = set(procedure.arguments)
        self.loop_depth = 0
        self.use = Use(LexicalBlock(None))  # of the step being compiled
        self.used_early: dict[str, InputError] = {}
        self.hoisted: list[Instruction] = []
        self.calls_allowed = False
        for name in procedure.arguments:
            self._slot(name, 0)

    def expression(self, written: Text, dimension: str = "") -> Expr:
        """`dimension` is the kind of unit that a literal may have; "" allows any."""
        tree = parse(written)
        check_dimension(written, tree, dimension)
        compiled = self._compile(written, tree)
        self.use.expressions.append((compiled, False))
        return compiled

    def expressions(self, written: list[Text]) -> list[Expr]:
        """Several that are worked out from left to right, whatever calls they make."""
        compiled = self._in_order([(text, parse(text)) for text in written])
        self.use.expressions += [(each, False) for each in compiled]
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
        if isinstance(target, Variable):
            self.use.mentions[-1] = (target.slot, True)
        self.use.expressions.append((target, True))
        return target

    def callee(self, text: Text, tree: Invocation) -> tuple[Procedure, list[Expr]]:
        """The procedure and the arguments of `f(a, b)`."""
        procedure = self.unit.procedure(as_name(tree.name, text.at(tree.offset)))
        _check_count(text, tree, procedure.arguments)
        return procedure, self._in_order([(text, each) for each in tree.arguments])

    def hidden(self, count: int) -> int:
        """The first of `count` slots in a row, for the compiler's own use."""
        first = len(self.slots)
        for slot in range(first, first + count):
            self._slot(f"#{slot}", 0)
        return first

    def without_calls(self, compile: Callable[[], Expr]) -> Expr:
        """For what is worked out after its step or many times in it, and so cannot be hoisted."""
        allowed, self.calls_allowed = self.calls_allowed, False
        compiled = compile()
        self.calls_allowed = allowed
        return compiled

    def allow_calls(self) -> None:
        """Until `take_hoisted`, expressions may call procedures."""
        self.calls_allowed = True

    def take_hoisted(self) -> list[Instruction]:
        """What must run before the expressions that were compiled since `allow_calls`."""
        hoisted, self.hoisted = self.hoisted, []
        self.use.hoisted += hoisted
        self.calls_allowed = False
        return hoisted

    def work_out_first(self, value: Expr, mark: int, line: int) -> Expr:
        """`value` as it stood before the instructions that were hoisted from `mark` on."""
        if mark == len(self.hoisted) or isinstance(value, (Constant, Variable)):
            return value  # no call can change it
        temporary = self._temporary()
        self.hoisted.insert(mark, Assign(line, temporary, value))
        return temporary

    def short_circuit(self, condition: Expr, when: bool, mark: int, line: int) -> Expr:
        """The same, and those instructions are skipped if the condition's truth is `when`."""
        count = len(self.hoisted) - mark
        condition = self.work_out_first(condition, mark, line)
        if count:
            self.hoisted.insert(len(self.hoisted) - count, Skip(condition, when, count))
        return condition

    def knows(self, name: str) -> bool:
        """Whether it is a variable or a global by this point in the procedure."""
        return name in self.assigned or name in self.globals

    def enter_loop(self) -> None:
        self.loop_depth += 1

    def leave_loop(self) -> None:
        """Refuses a name that the outermost loop has used and never assigned."""
        self.loop_depth -= 1
        if self.loop_depth == 0:
            for name, error in self.used_early.items():
                if name not in self.assigned:
                    raise error
            self.used_early = {}

    def _slot(self, name: str, initial: int) -> int:
        if name not in self.slots:
            self.slots[name] = len(self.slots)
            self.procedure.variables.append(name)
            self.procedure.initial = append(self.procedure.initial, initial)
        return self.slots[name]

    def _variable(self, name: str, initial: int) -> Variable:
        slot = self._slot(name, initial)
        self.use.mentions.append((slot, False))
        return Variable(slot)

    def _temporary(self) -> Variable:
        slot = self.hidden(1)
        self.use.mentions.append((slot, True))
        self.use.temporaries.append(slot)
        self.procedure.temporaries.append(slot)
        return Variable(slot)

    def _in_order(self, trees: list[tuple[Text, Tree]]) -> list[Expr]:
        compiled: list[Expr] = []
        for text, tree in trees:
            mark = len(self.hoisted)
            latest = self._compile(text, tree)
            if len(self.hoisted) > mark:
                for i in range(len(compiled) - 1, -1, -1):
                    compiled[i] = self.work_out_first(compiled[i], mark, text.place.line)
            compiled.append(latest)
        return compiled

    def _compile(self, text: Text, tree: Tree) -> Expr:
        if isinstance(tree, Number):
            return Constant(self.constants.literal(tree))
        if isinstance(tree, Name):
            return self._name(text, tree)
        if isinstance(tree, Binary):
            if tree.operator == op.AND or tree.operator == op.OR:
                return self._logical(text, tree)
            left, right = self._in_order([(text, tree.left), (text, tree.right)])
            return _arithmetic(text, tree, left, right)
        if isinstance(tree, Field):
            return self._field(text, tree)
        if isinstance(tree, Subscript):
            owner, index = self._in_order([(text, tree.owner), (text, tree.index)])
            return ElementOf(owner, index, self.unit.config.mmu)
        assert isinstance(tree, Invocation)
        return self._call(text, tree)

    def _name(self, text: Text, tree: Name) -> Expr:
        name = tree.name
        if name in self.slots:
            return self._variable(name, 0)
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
        procedures = self.unit.program.scenario.procedures
        message = hints.unknown_name(name, [*known, *NAMED], procedures)
        error = InputError(text.at(tree.offset), message)
        if self.loop_depth == 0:
            raise error
        self.used_early[name] = error
        return self._variable(name, 0)

    def _logical(self, text: Text, tree: Binary) -> Expr:
        left, mark = self._compile(text, tree.left), len(self.hoisted)
        right, is_or = self._compile(text, tree.right), tree.operator == op.OR
        return Logical(is_or, self.short_circuit(left, is_or, mark, text.place.line), right)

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
        if tree.name not in self.unit.fields:
            raise InputError(text.at(tree.offset), unknown("field", tree.name, self.unit.fields))
        return FieldOf(compiled, tree.name)

    def _call(self, text: Text, tree: Invocation) -> Expr:
        functions = {name: each for name, each in self.builtins.items() if each.arguments}
        procedures, place = self.unit.program.scenario.procedures, text.at(tree.offset)
        builtin = functions.get(tree.name)
        if builtin is not None and (
            tree.name not in procedures or len(tree.arguments) == len(builtin.arguments)
        ):
            _check_count(text, tree, list(builtin.arguments))
            arguments = self._in_order([(text, each) for each in tree.arguments])
            return BuiltinCall(builtin.evaluate, arguments)
        if tree.name not in procedures:
            raise InputError(place, hints.unknown_function(tree.name, [*functions, *procedures]))
        if not self.calls_allowed:
            raise InputError(place, "a procedure cannot be called here; call it first, in a `let`")
        procedure, arguments = self.callee(text, tree)
        result = self._temporary()
        self.hoisted.append(CallInto(place.line, procedure, arguments, result))
        return result


def _arithmetic(text: Text, tree: Binary, left: Expr, right: Expr) -> Expr:
    if not (isinstance(left, Constant) and isinstance(right, Constant)):
        return Arithmetic(tree.operator, left, right)
    try:
        return Constant(op.apply(tree.operator, left.n, right.n))
    except ArithmeticError as error:
        raise InputError(text.at(tree.offset), str(error)) from None


def _check_count(text: Text, tree: Invocation, names: list[str]) -> None:
    if len(tree.arguments) != len(names):
        usage = f"{tree.name}({', '.join(names)})"
        raise InputError(text.at(tree.offset), f"wrong number of arguments; write {usage}")
