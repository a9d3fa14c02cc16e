# compiled
"""The base of every step, and the builder that turns a list of steps into instructions."""

from functools import partial
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import mypyc_attr

from emu.base.document import (
    Map,
    Node,
    Text,
    as_list,
    as_text,
    mapping,
    text,
    to_node,
)
from emu.base.errors import InputError, Place
from emu.base.scalars import Scalar
from emu.runtime.code import Expr, Instruction
from emu.runtime.control import DropTemporaries
from emu.runtime.frame import Procedure
from emu.runtime.task import Task
from emu.scenario import hints
from emu.scenario.scope import Scope
from emu.scenario.syntax import ANY, REQUIRED, Arg, Expression, Syntax
from emu.scenario.unit import Unit
from emu.scenario.uses import LexicalBlock, Loop, Use
from emu.scenario.vocabulary import vocabulary

FRAME_HEADER_BYTES: Final = 16


@mypyc_attr(allow_interpreted_subclasses=True)
class Step(Instruction):
    """A subclass declares a class-level `syntax`, and reads its arguments in `__init__`."""

    def __init__(self, args: "Args") -> None:
        super().__init__()

    def emit(self, args: "Args") -> None:
        """Add any instructions that follow this one, which is already in place."""
        if args.has("as"):
            self.result = args.target("as")


@final
class Args:
    """One step's arguments, as written."""

    def __init__(self, builder: "Builder", syntax: Syntax, given: Map, place: Place) -> None:
        self.builder = builder
        self.scope = builder.scope
        self.unit = builder.unit
        self.syntax = syntax
        self.given = given
        self.place = place

    def has(self, name: str) -> bool:
        return name in self.given

    def node(self, name: str) -> Node:
        """The argument as written, or else its default."""
        if name in self.given:
            return self.given[name]
        return to_node(self._declared(name).default, self.place)

    def text(self, name: str) -> Text:
        """Text, or the text of the param that it names.

        Something declared outranks a number, so `workers` can be both a thread and its count.
        """
        written, constants = as_text(self.node(name)), self.unit.constants
        if written in self.unit.program.names and constants.text_param(written) is None:
            return written
        return constants.substitute(written)

    def text_of(self, name: str) -> Text:
        """Text as written, with no param put in its place."""
        return as_text(self.node(name))

    def expr(self, name: str) -> Expr:
        """An argument that is worked out each time the step runs."""
        kind = self._declared(name).type
        dimension = kind.dimension if isinstance(kind, Expression) else ""
        return self.scope.expression(as_text(self.node(name)), dimension)

    def optional(self, name: str) -> Expr | None:
        return self.expr(name) if name in self.given else None

    def constant(self, name: str) -> Any:
        """An argument that is known before the run, of the type that the syntax gives."""
        kind = self._declared(name).type
        assert isinstance(kind, Scalar)
        return kind.parse(self.node(name), self.unit.constants)

    def target(self, name: str) -> Expr:
        """Where a result goes. It is worked out after the step, so it can make no call."""
        return self.scope.without_calls(partial(self.scope.target, self.text_of(name)))

    def steps(
        self, name: str, loop: Loop | None = None, closing: Instruction | None = None
    ) -> None:
        """Compile a list of steps here. `closing` is what must run if a jump leaves them."""
        if name in self.given:
            self.builder.steps(self.given[name], LexicalBlock(self.scope.use.block, loop, closing))

    def one_of(self, *names: str) -> str:
        """Which of these was given. Exactly one must be."""
        given = [name for name in names if name in self.given]
        if len(given) != 1:
            message = f"`{self.syntax.name}` takes exactly one of {' and '.join(names)}"
            raise InputError(self.given.where(*names), message)
        return given[0]

    def error(self, name: str, message: str) -> InputError:
        return InputError(self.node(name).place, message)

    def _declared(self, name: str) -> Arg:
        for arg in self.syntax.args:
            if arg.name == name:
                return arg
        raise KeyError(name)


@final
class End(Instruction):
    """What follows a procedure's last step. It returns 0, or what `Task.return_at_end` left."""

    def run(self, task: Task) -> None:
        task.finish(task.frame.slots[-1])


@final
class Builder:
    """Compiles one procedure."""

    def __init__(self, unit: Unit, procedure: Procedure) -> None:
        self.unit = unit
        self.procedure = procedure
        self.code: list[Instruction] = []
        self.scope = Scope(unit, procedure)
        self.kinds = vocabulary().steps
        self.uses: list[Use] = []
        unit.uses[procedure] = self.uses

    def build(self, steps: Node) -> None:
        self.steps(steps, LexicalBlock(None))
        self.code.append(End())
        self.procedure.code = vec[Instruction](self.code)
        self.procedure.temporaries.append(self.scope.hidden(1))
        n_temporaries = max([0, *[len(use.temporaries) for use in self.uses]])
        n_words = len(self.scope.assigned) + n_temporaries
        self.procedure.frame_bytes = FRAME_HEADER_BYTES + self.unit.config.mmu.word_size * n_words

    def steps(self, node: Node, block: LexicalBlock) -> None:
        scope = self.scope
        outer = scope.use
        self._drop_temporaries()  # of the condition that led here
        for item in as_list(node):
            scope.use = Use(block)
            self.uses.append(scope.use)
            self._step(item)
        scope.use = outer

    def _step(self, item: Node) -> None:
        name, written = self._split(item)
        kind = self.kinds[name]
        syntax: Syntax = kind.syntax
        if syntax.needs_heap and not self.unit.has_chunks:
            raise InputError(
                name.place,
                f"a {self.unit.layout} process has no heap; `{name}` needs layout: symbian",
            )
        args = Args(self, syntax, _arguments(syntax, written, name.place), name.place)
        self.unit.uses_heap |= syntax.needs_heap
        self.scope.allow_calls()
        step: Step = kind(args)
        self.code += self.scope.take_hoisted()
        step.name = syntax.name
        step.line = name.place.line
        self.scope.use.step = step
        self.code.append(step)
        step.emit(args)
        if args.has("status") and not syntax.any_keys:
            step.status = args.target("status")
        self._drop_temporaries()

    def _drop_temporaries(self) -> None:
        if self.scope.use.temporaries:
            self.code.append(DropTemporaries(self.scope.use.temporaries))

    def _split(self, item: Node) -> tuple[Text, Node]:
        """A step's name, and what is written after it."""
        if isinstance(item, Text):
            pairs: list[tuple[Text, Node]] = [(item, text("", item.place))]
        elif isinstance(item, Map) and item:
            pairs = item.named()
        else:
            raise InputError(item.place, "expected a step, such as `- compute: 100`")
        name = pairs[0][0]
        if name not in self.kinds:
            procedures = self.unit.program.scenario.procedures
            raise InputError(name.place, hints.unknown_step(name, self.kinds, procedures))
        if len(pairs) > 1:
            extra = pairs[1][0]
            fix = f"move it inside: `{name}: {{..., {extra}: ...}}`"
            if extra in self.kinds and not self.kinds[name].syntax.takes(extra):
                fix = "start it with `- `"
            raise InputError(extra.place, f"'{extra}' stands beside the step `{name}`; {fix}")
        return pairs[0]


def build_procedures(unit: Unit) -> None:
    """Compile each procedure that has been declared, and each that those call."""
    while unit.unbuilt:
        procedure, steps = unit.unbuilt.popleft()
        Builder(unit, procedure).build(steps)


def _is_nothing(syntax: Syntax, written: Node) -> bool:
    """Programs write `yield: null` for `yield`. Where null could be an argument, it is one."""
    if not isinstance(written, Text) or written.quoted:
        return False
    if written == "~":
        return True
    if written == "null" and syntax.args:
        return syntax.args[0].default is not REQUIRED and syntax.args[0].type is not ANY
    return written in ("", "null")


def _arguments(syntax: Syntax, written: Node, place: Place) -> Map:
    if isinstance(written, Map):
        given = written
    elif _is_nothing(syntax, written):
        given = mapping({}, place)
    elif syntax.args:
        given = mapping({syntax.args[0].name: written}, written.place)
    elif syntax.any_keys:
        raise InputError(written.place, hints.no_value(as_text(written)))
    else:
        raise InputError(written.place, f"`{syntax.name}` takes no argument")
    if syntax.any_keys:
        return given
    if len(given) == 1 and given is written and next(iter(given.values())) == "":
        message = "YAML reads this as a key with no value; give it one or, if it is text, quote it"
        raise InputError(given.place, message)
    allowed = [arg.name for arg in syntax.args]
    allowed += ["as"] * bool(syntax.gives) + ["status"] * syntax.takes_status
    if "status" in given and not syntax.takes_status:
        advice = "to catch a leave, write `trap: {as: NAME, do: [...]}`"
        raise InputError(given.where("status"), f"`{syntax.name}` has no `status`; {advice}")
    hints.check_arguments(syntax, given, allowed)
    for arg in syntax.args:
        if arg.default is REQUIRED and arg.name not in given:
            raise InputError(place, hints.missing_argument(syntax, arg))
    return given
