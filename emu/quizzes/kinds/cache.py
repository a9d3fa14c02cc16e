"""A set-associative cache: the set and tag of each access, its outcome, and the write-backs."""

from typing import ClassVar

from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, by_access, observe, pick, shuffled, table
from emu.quizzes.question import Answer, Question

_SETS = 4
_WAYS = 2
_ACCESSES = 12
_MEMORY = 4096  # bytes, which are one page
_COUNTS = ("l1d.evictions", "l1d.writebacks")


class CacheProblem(Problem):
    title = "Caches"
    usual = ("lru",)
    rules: ClassVar = {
        "lru": "A full set evicts the line that has gone longest without being read or written.",
        "fifo": "A full set evicts the line that was loaded first.",
    }
    common = (
        Question(
            "sets",
            "Which set does each access use, in order?",
            "The set's bits lie just above those of the offset in the line.",
            2,
            "list",
        ),
        Question(
            "tags",
            "What is the tag of each access, in order?",
            "The tag is what is left above the bits of the set.",
            2,
            "list",
            16,
        ),
    )

    def __init__(self, rng: Rng) -> None:
        self.line = pick(rng, (8, 16, 32))
        crowded, second, third, _ = shuffled(rng, range(_SETS))
        tags = [rng.below(8) + 8 * n for n in shuffled(rng, range(_MEMORY // self.line // 32))]
        lines = [tags[0] * _SETS + second] * 2 + [pick(rng, tags[2:4]) * _SETS + third]
        lines += [pick(rng, tags[:3]) * _SETS + crowded for _ in range(_ACCESSES - len(lines))]
        self.accesses = [
            (pick(rng, ("read", "write")), line * self.line + rng.below(self.line))
            for line in shuffled(rng, lines)
        ]

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        outcomes = "Is each access a `hit` or a `miss`? Give them in order."
        hint = "Write out the tags in each set after each access."
        writebacks = "How many times is a line written back to memory?"
        return (
            Question("outcomes", outcomes, hint, 4, "list", None, ("hit", "miss")),
            Question("writebacks", writebacks, "Only a dirty line is, and only when evicted.", 2),
        )

    def statement(self) -> str:
        rows = [(n, kind, hex(address)) for n, (kind, address) in enumerate(self.accesses, 1)]
        return f"""\
A cache holds {_SETS * _WAYS * self.line} bytes, in lines of {self.line} bytes.
It is {_WAYS}-way set associative, and starts empty. From
its low bits up, an address is made of the offset in the line, the number of the set, and the tag.

Any access that misses loads its line, into an empty way of the set if there is one. A write changes
only the cache, and makes the line dirty. A dirty line is written back to memory when it is evicted.
Lines that are still dirty after the last access are not written back.

Each of these accesses is to one byte, at a physical address:

{table(("Number", "Access", "Address"), rows)}"""

    def solve(self, policy: str) -> Solution | None:
        size = _SETS * _WAYS * self.line
        cache = {"size": size, "ways": _WAYS, "line": self.line, "policy": policy}
        scenario = {
            "config": {"mmu": {"page_size": _MEMORY}, "caches": {"l1d": cache}},
            "layout": "flat",
            "map": {"0": 0},
            "steps": [{kind: {"at": address, "size": 1}} for kind, address in self.accesses],
        }
        summary, events = observe(scenario, "access", "l1d.miss", counts=_COUNTS)
        metrics = summary["metrics"]
        if not 4 <= metrics["l1d.hits"] <= _ACCESSES - 5 or not metrics["l1d.writebacks"]:
            return None
        sets, tags, outcomes, rows = [], [], [], []
        for (kind, address), seen in zip(self.accesses, by_access(events), strict=True):
            tag, number = divmod(address // self.line, _SETS)
            sets.append(number)
            tags.append(tag)
            outcomes.append("miss" if "l1d.miss" in seen else "hit")
            so_far = (seen["access"][name] for name in _COUNTS)
            rows.append((kind, hex(address), hex(tag), number, outcomes[-1], *so_far))
        answers: dict[str, Answer] = {"sets": sets, "tags": tags, "outcomes": outcomes}
        answers["writebacks"] = metrics["l1d.writebacks"]
        titles = ("Access", "Address", "Tag", "Set", "Outcome", "Evicted so far", "Written back")
        return Solution(answers, table(titles, rows))
