"""Escape analysis: find each `new` whose object cannot outlive its frame.

Rule 1: the heap may not hold the address of a stack object.
Rule 2: such an address may not outlive the object.

The analysis ignores the order of steps, so a branch that never runs still counts. It follows calls
by a summary of what each procedure does with its arguments. Any use that it does not understand
is an escape.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from emu.base import operators as op
from emu.base.events import Record
from emu.runtime import expressions as e
from emu.runtime.code import Expr
from emu.runtime.control import Assign, CallInto
from emu.runtime.frame import Procedure
from emu.scenario.steps import flow, loops
from emu.scenario.steps.objects import Creation, Delete, New
from emu.scenario.subscripts import ElementOf
from emu.scenario.unit import Unit
from emu.scenario.uses import LexicalBlock, Use


class _Argument(NamedTuple):
    """The object that a procedure is passed; or, if `deep`, all that is reachable from that."""

    slot: int
    deep: bool


class _Reason(NamedTuple):
    rule: int | None
    text: str


_ELSEWHERE = "any object that is not this frame's"
_Thing = Creation | _Argument | str
_Things = set[_Thing]
_PLACES = {e.Global: "a global", e.FieldOf: "a number field", ElementOf: "a word of memory"}
_TESTS = (flow.If, loops.LoopStep, flow.Assert)


def analyse(unit: Unit) -> list[Record]:
    """Mark the steps whose objects stay local, and give the decision for each `new`."""
    frames: dict[Procedure, _Facts] = {}
    for procedure, uses in unit.uses.items():
        frames[procedure] = _Facts(unit, procedure, uses, frames)
    size = -1
    while size < (size := sum(frame.size() for frame in frames.values())):
        for frame in frames.values():
            frame.visit_all()
    decisions = [decision for frame in frames.values() for decision in frame.decide()]
    return sorted(decisions, key=lambda decision: decision["line"])


class _Facts:
    """What one procedure's variables and objects may refer to. The facts only ever grow."""

    def __init__(
        self, unit: Unit, procedure: Procedure, uses: list[Use], frames: dict[Procedure, "_Facts"]
    ) -> None:
        self.procedure = procedure
        self.uses = uses
        self.frames = frames
        self.layouts = unit.layouts.values()
        self.ref_names = {name for each in self.layouts for name in each.names[: each.n_refs]}
        self.sites = {use.step: use.block for use in uses if isinstance(use.step, Creation)}
        self.homes = _variable_homes(procedure, uses)
        self.variables: defaultdict[int, _Things] = defaultdict(set)
        self.contents: defaultdict[_Thing, _Things] = defaultdict(set)
        self.returned: _Things = set()
        self.escaped: dict[_Thing, _Reason] = {}
        self.line = 0
        for slot in range(len(procedure.arguments)):
            self.variables[slot].add(_Argument(slot, False))

    def size(self) -> int:
        facts = [*self.variables.values(), *self.contents.values(), self.returned, self.escaped]
        return sum(map(len, facts))

    def visit_all(self) -> None:
        for use in self.uses:
            assert use.step is not None
            self.line = use.step.line
            self._visit(use)
        for holder in [*self.sites, *_arguments(self.procedure)]:
            if holder in self.escaped:
                why = f"it is stored in {_named(holder)}, which escapes"
                self._escape(self._load({holder}), 1, why)

    def _visit(self, use: Use) -> None:
        for hoisted in use.hoisted:
            if isinstance(hoisted, Assign):
                self._assign(hoisted.target, self._value(hoisted.value))
            elif isinstance(hoisted, CallInto):
                self._call_step(hoisted)
        step = use.step
        if isinstance(step, flow.Let):
            for target, value in zip(step.targets, step.values, strict=True):
                self._assign(target, self._value(value))
        elif isinstance(step, flow.CallStep):
            self._call_step(step)
        elif isinstance(step, flow.Return):
            self._return(self._value(step.value))
        elif isinstance(step, Creation):
            self._create(step)
        elif isinstance(step, Delete):
            self._destroy(self._value(step.object))
        else:
            for expr, is_target in use.expressions:
                if is_target:
                    self._assign(expr, {_ELSEWHERE})
                elif (things := self._value(expr)) and not isinstance(step, _TESTS):
                    why = f"line {self.line} gives its address to `{step and step.name}`"
                    self._escape(things, None, why)

    def _call_step(self, step: flow.CallStep | CallInto) -> None:
        result = self._call(step.procedure, [self._value(each) for each in step.arguments])
        self._assign(step.result, result)

    def _create(self, step: Creation) -> None:
        arguments = [self._value(each) for each in step.arguments]
        if step.layout.constructor is not None:
            self._call(step.layout.constructor, [{step}, *arguments])
        if not isinstance(step, New):
            self._destroy({step})
        elif step.count is not None and not isinstance(step.count, e.Constant):
            self._escape({step}, None, "its size is not known before the run")
        self._assign(step.target, {step})

    def _destroy(self, things: _Things) -> None:
        for layout in self.layouts:
            if layout.destructor is not None:
                self._call(layout.destructor, [things])

    def _return(self, things: _Things) -> None:
        self.returned |= things
        own = [thing for thing in things if isinstance(thing, Creation)]
        self._escape(own, 2, f"line {self.line} returns it")

    def _call(self, procedure: Procedure, arguments: list[_Things]) -> _Things:
        callee = self.frames[procedure]
        result: _Things = {_ELSEWHERE}
        for argument in _arguments(procedure):
            passed = arguments[argument.slot]
            things = self._reachable(passed) if argument.deep else passed
            if reason := callee.escaped.get(argument):
                cause = reason.text.rpartition(", where ")[2]
                why = f"line {self.line} passes it to {procedure.name}, where {cause}"
                self._escape(things, reason.rule, why)
            if argument in callee.returned:
                result |= things
        return result

    def _value(self, expr: Expr) -> _Things:
        if isinstance(expr, e.Variable):
            return set(self.variables[expr.slot])
        if isinstance(expr, e.FieldOf):
            owners = self._value(expr.owner)
            return self._load(owners) if expr.name in self.ref_names else {_ELSEWHERE}
        if isinstance(expr, ElementOf):
            self._value(expr.index)
            return self._value(expr.owner)
        if isinstance(expr, e.Logical):
            return self._value(expr.left) | self._value(expr.right)
        if isinstance(expr, e.Arithmetic | e.BuiltinCall):
            operands = (
                expr.arguments if isinstance(expr, e.BuiltinCall) else [expr.left, expr.right]
            )
            things = set().union(*map(self._value, operands))
            if isinstance(expr, e.BuiltinCall) or expr.operator not in (op.EQUAL, op.UNEQUAL):
                self._escape(things, None, f"line {self.line} uses its address as a number")
        return {_ELSEWHERE} if isinstance(expr, e.Global) else set()

    def _load(self, owners: _Things) -> _Things:
        """A callee may have stored something from elsewhere in any field."""
        found: _Things = {_ELSEWHERE}
        for owner in owners:
            found |= (
                {_Argument(owner.slot, True)}
                if isinstance(owner, _Argument)
                else self.contents[owner]
            )
        return found

    def _reachable(self, things: _Things) -> _Things:
        found = self._load(things)
        while not (more := self._load(found)) <= found:
            found |= more
        return found

    def _assign(self, target: Expr | None, things: _Things) -> None:
        if isinstance(target, e.Variable):
            self.variables[target.slot] |= things
            name = self.procedure.variables[target.slot]
            self._outlives(
                things, self.homes[target.slot], f"line {self.line} keeps it in `{name}`"
            )
        elif isinstance(target, e.FieldOf) and target.name in self.ref_names:
            for owner in sorted(self._value(target.owner), key=_named):
                self._store(owner, things)
        elif target is not None:
            where = _PLACES[type(target)]
            self._escape(things, 1, f"line {self.line} stores it in {where}")

    def _store(self, owner: _Thing, things: _Things) -> None:
        if isinstance(owner, Creation):
            self.contents[owner] |= things
            self._outlives(
                things, self.sites[owner], f"line {self.line} stores it in {_named(owner)}"
            )
        else:
            self._escape(things, 1, f"line {self.line} stores it in {_named(owner)}")

    def _outlives(self, things: _Things, holder: LexicalBlock | None, how: str) -> None:
        """An object made in a loop lasts one round, so what holds it must be inside the loop."""
        for thing in things:
            if isinstance(thing, Creation):
                loop = next((each for each in self.sites[thing].outwards() if each.loop), None)
                if loop is not None and (holder is None or loop not in holder.outwards()):
                    self._escape(
                        [thing], 2, f"it is made in a loop, and {how}, which outlasts a round"
                    )

    def _escape(self, things: Iterable[_Thing], rule: int | None, why: str) -> None:
        for thing in things:
            self.escaped.setdefault(thing, _Reason(rule, why))

    def decide(self) -> Iterator[Record]:
        for site in self.sites:
            if isinstance(site, New):
                site.stays_local = site not in self.escaped
                reason = self.escaped.get(site, _Reason(None, "its address never leaves the frame"))
                yield {
                    "line": site.line,
                    "procedure": self.procedure.name,
                    "class": site.layout.name,
                    "where": "stack" if site.stays_local else "heap",
                    "rule": reason.rule,
                    "reason": reason.text,
                }


def _arguments(procedure: Procedure) -> list[_Argument]:
    slots = range(len(procedure.arguments))
    return [_Argument(slot, deep) for slot in slots for deep in (False, True)]


def _named(thing: _Thing) -> str:
    if isinstance(thing, Creation):
        return f"the {thing.layout.name} from line {thing.line}"
    return "an object of the caller's" if isinstance(thing, _Argument) else "an object in the heap"


def _variable_homes(procedure: Procedure, uses: list[Use]) -> dict[int, LexicalBlock | None]:
    """The block that each variable belongs to; None for the whole procedure.

    It belongs to a block if its first mention is an assignment there, and it has none outside.
    """
    homes: dict[int, LexicalBlock | None] = dict.fromkeys(range(len(procedure.arguments)))
    for use in uses:
        for slot, is_assigned in use.mentions:
            if slot not in homes:
                homes[slot] = use.block if is_assigned else None
            elif homes[slot] not in use.block.outwards():
                homes[slot] = None
    return homes
