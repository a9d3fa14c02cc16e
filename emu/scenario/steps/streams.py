"""Many generated accesses in one step. They carry no data."""

from emu.base.errors import InputError, script_fault
from emu.base.rng import Rng
from emu.base.scalars import Choice, Flag, Integer, Real
from emu.runtime.meter import Metered
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import BYTES, NUMBER, Arg, Syntax
from emu.traces.patterns import HotCold, Phases, Sequential, Touches, Uniform, Zipf
from emu.vm.access import READ

# Each pattern's class, and the arguments that are its alone.
_PATTERNS: dict[str, tuple[type, tuple[str, ...]]] = {
    "sequential": (Sequential, ()),
    "uniform": (Uniform, ()),
    "zipf": (Zipf, ("skew",)),
    "hot_cold": (HotCold, ("hot_span", "hot_share")),
    "phases": (Phases, ("phase_span", "phase_count")),
}


class Touch(Step):
    syntax = Syntax(
        "touch",
        "Makes one-byte accesses at `at`, `at + stride`, ... in a pattern.",
        (
            Arg("at", BYTES, "The lowest address.", 0),
            Arg("span", BYTES, "The length of the range. By default `count * stride`.", None),
            Arg("count", NUMBER, "How many accesses. By default one for each position.", None),
            Arg("pattern", Choice(*_PATTERNS), "How positions are picked.", "sequential"),
            Arg("stride", BYTES, "The distance between positions.", "page_size"),
            Arg("writes", Real(0, 1), "The share that are writes, such as 0.3 or 30%.", 0),
            Arg(
                "dependent",
                Flag(),
                "Whether each waits for the read before it, as in a linked list. "
                "It matters only where `cpu.window` is above 1.",
                False,
            ),
            Arg("skew", Real(0, 10), "For `zipf`: position k, from 1, has weight 1/k**skew.", 1),
            Arg("hot_span", Real(0, 1), "For `hot_cold`: the share of the range that is hot.", 0.2),
            Arg("hot_share", Real(0, 1), "For `hot_cold`: the share of accesses to that.", 0.8),
            Arg("phase_span", Real(0, 1), "For `phases`: the share of the range in each.", 0.1),
            Arg("phase_count", Integer(1), "For `phases`: the accesses in each.", 1000),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if not (args.has("span") or args.has("count")):
            raise InputError(args.place, "`touch` needs `span`, `count` or both")
        self.at = args.expr("at")
        self.span = args.optional("span")
        self.count = args.optional("count")
        self.stride = args.expr("stride")
        self.pattern, own = _PATTERNS[args.constant("pattern")]
        self.options = [args.constant(name) for name in own]
        for pattern, (_, names) in _PATTERNS.items():
            for name in names:
                if args.has(name) and name not in own:
                    raise args.error(name, f"`{name}` has no effect without `pattern: {pattern}`")
        self.writes = args.constant("writes")
        self.dependent = args.constant("dependent")
        if self.dependent and self.writes == 1:
            raise args.error("dependent", "`dependent` has no effect if every access is a write")

    def run(self, task: Task) -> None:
        start, stride = self.at.number(task), self.stride.small(task)
        count = self.count.small(task) if self.count else None
        span = self.span.small(task) if self.span else (count or 0) * stride
        if stride <= 0 or span < 0 or (count or 0) < 0 or span > 1 << 60:
            raise script_fault(f"`touch` was given stride {stride}, span {span} and count {count}")
        n_positions = -(-span // stride)
        if n_positions == 0:
            return
        for address in (start, start + (n_positions - 1) * stride):
            if not 0 <= address < 1 << task.kernel.config.mmu.address_bits:
                raise task.space.violation(address, 1, READ)
        heap = task.heaps.heap_at(task.space, start)
        if heap is not None:
            heap.check_use(start)
        pattern = self.pattern(n_positions, Rng(task.rng.bits(), "touch"), *self.options)
        count = n_positions if count is None else count
        touches = Touches(start, stride, count, self.writes, pattern, self.dependent)
        task.run_state.accesses.foresee(count)
        task.backlog.stream(Metered(task.run_state.accesses, touches))
