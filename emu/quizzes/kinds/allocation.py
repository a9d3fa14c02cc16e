"""Free-space management: where each fit places requests, and the free list that is left."""

from typing import ClassVar

from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, observe, pick, shuffled, table
from emu.quizzes.question import Answer, Question

_FIRST = "abcdefg"  # these fill the heap from its start, alike under every fit
_LATER = "pqrs"

Call = tuple[str, int | None]  # a variable, and the bytes to allocate or None to free it


class AllocationProblem(Problem):
    title = "Heap allocation"
    usual = ("first", "best", "worst")
    rules: ClassVar = {
        "first": "First fit takes the lowest free block that is long enough.",
        "best": "Best fit takes the shortest free block that is long enough. Of equals, it takes "
        "the lowest.",
        "worst": "Worst fit takes the longest free block, if that is long enough. Of equals, it "
        "takes the lowest.",
    }

    def __init__(self, rng: Rng) -> None:
        self.header = pick(rng, (2, 4))
        # The holes are middling, long and short in that order, or nearly, so that fits differ.
        holes = [rng.between(14, 19), *shuffled(rng, [rng.between(24, 34), rng.between(8, 12)])]
        sizes = [rng.between(4, 12) for _ in _FIRST]
        at = rng.below(2)
        sizes[at : at + 5 : 2] = holes
        freed = shuffled(rng, _FIRST[at : at + 5 : 2])
        self.size = -(-(sum(sizes) + len(sizes) * self.header + 8) // 10) * 10
        wanted = [rng.between(3, 8), rng.between(8, 16), rng.between(4, 12), rng.between(12, 30)]
        later: list[Call] = list(zip(_LATER, wanted, strict=True))
        later.insert(2, (pick(rng, [name for name in _FIRST if name not in freed]), None))
        self.calls = [*zip(_FIRST, sizes, strict=True), *((name, None) for name in freed), *later]

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        where = f"What are {', '.join(_LATER)}, in that order? Write `fail` for a call that fails."
        starts = "At what address does each free block start after the last call? Lowest first."
        lengths = "How long is each of those free blocks, in the same order?"
        header = "A block is longer than its request, and the address given is past its header."
        return (
            Question("addresses", where, header, 4, "list", words=("fail",), labels=_LATER),
            Question("starts", starts, "Merge a freed block with free neighbours.", 2, "list"),
            Question("lengths", lengths, "A freed block gives back its header too.", 2, "list"),
        )

    def statement(self) -> str:
        program = "\n".join(f"    {_in_c(call)};" for call in self.calls)
        return f"""\
A heap has {self.size} bytes, at addresses 0 to {self.size - 1}. It starts as one free block,
and never grows.

- `malloc(n)` needs a block of exactly n + {self.header} bytes: a header of {self.header} bytes,
  and then the n bytes. Nothing is rounded up. It returns the address just after the header.

- The policy chooses a free block, and the request takes the low end of it. Whatever is left stays
  free, however short it is. A free block has no header, so all of its bytes can be used.

- If no free block is long enough, the call fails and changes nothing.

- `free` frees the whole block, header included, and merges it with any free block next to it.

Start again with an empty heap for each policy, and make these calls:

{program}"""

    def solve(self, policy: str) -> Solution | None:
        allocator = {"name": "free_list", "header": self.header, "fit": policy}
        heap = {"allocator": allocator, "min": self.size, "max": self.size, "align": 1}
        steps: list[object] = []
        for name, size in self.calls:
            alloc = {"size": size, "as": name, "status": "error"}
            steps += [{"free": name} if size is None else {"alloc": alloc}, "heap.walk"]
        scenario = {"config": {"heap": heap | {"track_accesses": False}}, "steps": steps}
        kinds = ("heap.start", "heap.alloc", "heap.fail", "heap.free", "heap.cell")
        _, (start, *events) = observe(scenario, *kinds)
        results: list[int | str] = []  # for each call
        free_lists: list[dict[int, int]] = []  # after each: lengths by address
        for event in events:
            if event["event"] != "heap.cell":
                address = event.get("address")
                results.append(int(address, 16) - int(start["base"], 16) if address else "fail")
                free_lists.append({})
            elif event["state"] == "free":
                free_lists[-1][event["offset"]] = event["length"]
        given = [
            each for (name, _), each in zip(self.calls, results, strict=True) if name in _LATER
        ]
        left = free_lists[-1]
        if given.count("fail") > 1 or len(left) < 2:
            return None
        rows = [
            (_in_c(call), result if call[1] else "", ", ".join(f"{a}:{n}" for a, n in free.items()))
            for call, result, free in zip(self.calls, results, free_lists, strict=True)
        ]
        answers: dict[str, Answer] = {
            "addresses": given,
            "starts": list(left),
            "lengths": list(left.values()),
        }
        return Solution(answers, table(("Call", "Gives", "Free blocks, as start:length"), rows))


def _in_c(call: Call) -> str:
    name, size = call
    return f"free({name})" if size is None else f"{name} = malloc({size})"
