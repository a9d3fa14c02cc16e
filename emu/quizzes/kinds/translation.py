"""Address translation: a TLB and a page table, and the physical address of each access."""

from typing import ClassVar

from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, by_access, observe, pick, shuffled, spaced, table
from emu.quizzes.question import Answer, Question

_PAGES = 16
_FRAMES = 64
_SETS = 2
_WAYS = 2
_ACCESSES = 8


class TranslationProblem(Problem):
    title = "Address translation"
    usual = ("lru",)
    rules: ClassVar = {
        "lru": "A full set of the TLB replaces the entry that has gone longest without being "
        "loaded or hit.",
        "fifo": "A full set of the TLB replaces the entry that was loaded first.",
    }
    common = (
        Question(
            "pages",
            "What is the virtual page number of each address, in order?",
            "The offset takes the low bits, and the page number is what is left.",
            2,
            "list",
            16,
        ),
        Question(
            "physical",
            "What is the physical address of each, in order? Write `fault` for a page fault.",
            "Multiply the frame by the page size, and add the offset.",
            4,
            "list",
            16,
            ("fault",),
        ),
    )

    def __init__(self, rng: Rng) -> None:
        self.page_size = pick(rng, (32, 64, 128, 512))  # with 256, hex would give the split away
        pages = shuffled(rng, range(_PAGES))
        valid, invalid = pages[:11], pages[11:]
        self.frames = dict(zip(valid, shuffled(rng, range(1, _FRAMES)), strict=False))
        by_set = [[page for page in valid if page % _SETS == n] for n in range(_SETS)]
        self.tlb = [page for each in by_set for page in each[:_WAYS]]
        used = [*self.tlb, *(page for each in by_set for page in each[_WAYS : _WAYS + 1])]
        visited = [pick(rng, used) for _ in range(_ACCESSES - 1)]
        visited.insert(rng.below(_ACCESSES), invalid[0])
        self.addresses = [page * self.page_size + rng.below(self.page_size) for page in visited]

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        text = "Is each access a `hit` or a `miss` in the TLB? Give them in order."
        hint = "Write out both sets after each access."
        return (Question("tlb", text, hint, 4, "list", None, ("hit", "miss")),)

    def statement(self) -> str:
        entries = [
            (hex(page), *((1, hex(self.frames[page])) if page in self.frames else (0, "-")))
            for page in range(_PAGES)
        ]
        sets = [(n, *(hex(page) for page in self.tlb if page % _SETS == n)) for n in range(_SETS)]
        return f"""\
A process has {_PAGES} virtual pages of {self.page_size} bytes each, and this page table:

{table(("Page", "Valid", "Frame"), entries)}

The TLB has {_SETS} sets of {_WAYS} entries.
A page can be only in the set numbered (page mod {_SETS}).
The TLB starts with these pages. In each set, the older entry was
both loaded and last used before the newer one.

{table(("Set", "Older", "Newer"), sets)}

The process reads one byte at each of these virtual addresses, from left to right:

    {spaced(map(hex, self.addresses))}

Each access looks in the TLB once. After a miss, its page is loaded into the TLB. An access to a
page that is not valid is a miss and also a page fault. The kernel then
gives the page an unused frame,
and the page is loaded into the TLB as after any other miss."""

    def solve(self, policy: str) -> Solution | None:
        tlb = {"entries": _SETS * _WAYS, "ways": _WAYS, "policy": policy}
        scenario = {
            "config": {"mmu": {"page_size": self.page_size, "tlb": tlb}},
            "layout": "flat",
            "map": {str(page): frame for page, frame in self.frames.items()},
            "tlb": self.tlb,
            "steps": [{"read": {"at": address, "size": 1}} for address in self.addresses],
        }
        accesses = by_access(observe(scenario, "access", "tlb.miss", "page.fault")[1])
        outcomes = ["miss" if "tlb.miss" in seen else "hit" for seen in accesses]
        if not 3 <= outcomes.count("hit") <= _ACCESSES - 3:
            return None
        physical: list[int | str] = []
        rows = []
        for address, outcome, seen in zip(self.addresses, outcomes, accesses, strict=True):
            page, offset = divmod(address, self.page_size)
            found = int(seen["access"]["physical"], 16)
            faulted = "page.fault" in seen
            physical.append("fault" if faulted else found)
            result = ("-", "fault") if faulted else (hex(found // self.page_size), hex(found))
            rows.append((hex(address), hex(page), hex(offset), page % _SETS, outcome, *result))
        answers: dict[str, Answer] = {
            "pages": [address // self.page_size for address in self.addresses],
            "physical": physical,
            "tlb": outcomes,
        }
        titles = ("Address", "Page", "Offset", "Set", "TLB", "Frame", "Physical")
        return Solution(answers, table(titles, rows))
