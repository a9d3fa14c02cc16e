"""Page replacement: which pages each policy evicts from a reference string."""

from typing import ClassVar

from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, by_access, observe, pick, shuffled, spaced, table
from emu.quizzes.question import Question

_FRAMES = 3
_PAGES = 6
_REFERENCES = 16
_PAGE_SIZE = 4096


class ReplacementProblem(Problem):
    title = "Page replacement"
    usual = ("fifo", "lru", "opt")
    rules: ClassVar = {
        "fifo": "Evict the page that was loaded earliest.",
        "lru": "Evict the page whose last reference is the oldest.",
        "opt": "Evict the page whose next reference is furthest away. A page that is never used "
        "again is furthest of all. If there are several such pages, evict the one loaded last.",
        "clock": "The frames form a ring, in the order in which they are first filled, and a hand "
        "starts at the first. Every reference to a page sets its referenced bit, the one that "
        "loads it included. To evict, look at the page under the hand: while its bit is set, "
        "clear the bit and move on. The new page replaces the first page whose bit is clear, and "
        "the hand moves on one frame. The hand moves at no other time.",
        "lfu": "Evict the page with the fewest references since it was last loaded. Of equals, "
        "evict the one whose last reference is the oldest.",
        "mru": "Evict the page whose last reference is the newest.",
    }

    def __init__(self, rng: Rng) -> None:
        pages = shuffled(rng, range(10))[:_PAGES]
        self.references = pages[:2]
        while len(self.references) < _REFERENCES:
            page = pick(rng, self.references[-4:] if rng.below(4) == 0 else pages)
            if page != self.references[-1]:
                self.references.append(page)

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        faults = "How many page faults are there?"
        victims = "Which pages are evicted? List them in order, once for each eviction."
        return (
            Question("faults", faults, "Count the faults that fill the empty frames too."),
            Question("victims", victims, "Write out the frames after each reference.", 4, "list"),
        )

    def statement(self) -> str:
        return f"""\
A process has {_FRAMES} frames, which start empty. It makes these page references,
from left to right:

    {spaced(self.references)}

A reference to a page that is in no frame is a page fault, even while a frame is empty. The page is
then loaded into an empty frame if there is one. Otherwise the policy chooses a page to evict, and
the new page takes its frame. Start again with empty frames for each policy."""

    def solve(self, policy: str) -> Solution | None:
        scenario = {
            "config": {
                "mmu": {"page_size": _PAGE_SIZE},
                "paging": {"policy": policy, "frames": _FRAMES},
            },
            "layout": "flat",
            "steps": [{"replay": {"pages": self.references}}],
        }
        summary, events = observe(scenario, "access", "page.fault", "page.evict")
        frames: dict[int, int] = {}
        victims, rows = [], []
        for page, seen in zip(self.references, by_access(events), strict=True):
            frames[int(seen["access"]["physical"], 16) // _PAGE_SIZE] = page
            outcome = "fault" if "page.fault" in seen else "hit"
            if evicted := seen.get("page.evict"):
                victims.append(int(evicted["page"], 16))
                outcome += f"; evict {victims[-1]}: {evicted['reason']}"
            rows.append((page, spaced(frames.values()), outcome))
        faults = summary["metrics"]["paging.faults"]
        if len(victims) < 3 or faults > _REFERENCES - 3:
            return None
        working = table(("Page", "Frames after", "What happens"), rows)
        return Solution({"faults": faults, "victims": victims}, working)
