# compiled
"""Many random allocations in one step."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.document import Map, Node, Seq, as_list, as_text, check_keys
from emu.base.errors import InputError, script_fault
from emu.base.rng import Rng
from emu.base.scalars import Flag, Integer, Real, Size
from emu.heap.churn import MOST, Churn, Distribution, Exponential, LogNormal, OneOf, UniformRange
from emu.runtime.code import Expr
from emu.runtime.heap_stream import HeapStream
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import NUMBER, OTHER, Arg, Syntax

_KINDS: Final = ("uniform", "one_of", "exponential", "lognormal")


@final
class _Evaluated(Distribution):
    def __init__(self, expr: Expr, task: Task) -> None:
        self.expr = expr
        self.task = task

    def draw(self, rng: Rng) -> i64:
        n = self.expr.small(self.task)
        if not 0 <= n <= MOST:
            raise script_fault(f"`churn` was given {n} as a size or lifetime")
        return n


@final
class ChurnStep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "churn",
        "Allocates and frees cells at random. Fails with KErrNoMemory, leaving its live cells.",
        (
            Arg("count", NUMBER, "How many cells to allocate."),
            Arg(
                "size",
                OTHER,
                "An expression, worked out for each cell; or `{uniform: [LOW, HIGH]}`, "
                "`{one_of: [A, B]}`, `{exponential: MEAN}` or `{lognormal: MEDIAN, sigma: 1}`.",
                {"lognormal": 48},
            ),
            Arg(
                "lifetime",
                OTHER,
                "How many allocations later a cell is freed, written as `size` is.",
                {"exponential": 100},
            ),
            Arg("touch", Flag(), "Whether to write each new cell.", False),
            Arg("reads", Integer(0, 10_000), "Random live cells to read after each allocation.", 0),
            Arg("drain", Flag(), "Whether to free what is still live at the end.", True),
        ),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.expr("count")
        self.sizes = _distribution(args, args.node("size"), Size(0, MOST))
        self.lifetimes = _distribution(args, args.node("lifetime"), Integer(0, MOST))
        self.touch: bool = args.constant("touch")
        self.reads: int = args.constant("reads")
        self.drain: bool = args.constant("drain")

    def run(self, task: Task) -> None:
        count = self.count.small(task)
        if count < 0:
            raise script_fault(f"`churn` was given count {count}")
        sizes, lifetimes = self.sizes(task), self.lifetimes(task)
        rng = Rng(task.rng.bits(), "churn")
        churn = Churn(count, sizes, lifetimes, rng, self.touch, self.reads, self.drain)
        task.run_state.operations.foresee(count)
        task.begin(HeapStream(task, churn, task.run_state.operations).activity())


def _distribution(args: Args, node: Node, scalar: Integer) -> Callable[[Task], Distribution]:
    if isinstance(node, Seq):
        fix = "write {uniform: [LOW, HIGH]} or {one_of: [A, B]}"
        raise InputError(node.place, f"a list could be a range or a choice; {fix}")
    if not isinstance(node, Map):
        compile = partial(args.scope.expression, as_text(node), scalar.dimension)
        return partial(_Evaluated, args.scope.without_calls(compile))
    named = _named(args, node, scalar)
    return lambda task: named


def _named(args: Args, node: Map, scalar: Integer) -> Distribution:
    constants = args.unit.constants
    check_keys(node, [*_KINDS, "sigma"] if "lognormal" in node else _KINDS, "distribution")
    kinds = [kind for kind in _KINDS if kind in node]
    if len(kinds) != 1:
        raise InputError(node.place, f"give exactly one of {', '.join(_KINDS)}")
    kind, given = kinds[0], node[kinds[0]]
    if kind == "exponential":
        return Exponential(scalar.parse(given, constants))
    if kind == "lognormal":
        sigma = Real(0, 10).parse(node["sigma"], constants) if "sigma" in node else 1.0
        return LogNormal(scalar.parse(given, constants), sigma)
    values = [scalar.parse(item, constants) for item in as_list(given)]
    if kind == "one_of" and values:
        return OneOf(values)
    if len(values) != 2 or values[0] > values[1]:
        wanted = "one value or more" if kind == "one_of" else "[LOW, HIGH], the lower first"
        raise InputError(given.place, f"`{kind}` takes {wanted}")
    return UniformRange(values[0], values[1])
