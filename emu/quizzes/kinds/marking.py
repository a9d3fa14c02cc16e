"""Garbage collection: how each collector goes through a graph of objects, and what it frees."""

from typing import ClassVar

from emu.base.events import Record
from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, observe, pick, shuffled, spaced, table
from emu.quizzes.question import Answer, Question

_OBJECTS = "ABCDEFGHJKLM"
_FIELDS = ("left", "right")
_ROOTS = ("root1", "root2")
_EARLY = 3  # scans, after which the grey objects are asked for


def _objects(name: str, text: str, hint: str, marks: int, in_order: bool = False) -> Question:
    return Question(name, text, hint, marks, "list" if in_order else "set", None, _OBJECTS)


_FREED = "Which objects are freed? Give them in any order."
_QUESTIONS = {
    "mark_sweep": (
        _objects("order", "In what order do objects turn black?", "Draw the stack.", 4, True),
        _objects(
            "grey",
            f"Which are grey just after {_EARLY} objects have turned black? Any order will do.",
            "The grey objects are those on the stack.",
            2,
        ),
        _objects("freed", _FREED, "Only what the roots lead to is kept.", 2),
    ),
    "copying": (
        _objects(
            "order",
            "In what order do the objects lie in the new space?",
            "Objects are scanned in the order in which they were copied.",
            4,
            True,
        ),
    ),
    "refcount": (_objects("freed", _FREED, "Each object freed lowers other counts.", 3),),
}


class MarkingProblem(Problem):
    title = "Garbage collection"
    usual = ("mark_sweep", "copying", "refcount")
    rules: ClassVar = {
        "mark_sweep": "Every object starts white. To *shade* a white object is to turn it grey and "
        "push it on a stack; shading any other object does nothing. Shade the object of root1, and "
        "then that of root2. Then, until the stack is empty: pop the object that was pushed last, "
        "shade its left and then its right, and turn it black. Objects still white are freed.",
        "copying": "An object is copied to the end of the new space when it is first reached, and "
        "never again. Copy the object of root1, and then that of root2. Then scan the new space "
        "from its start: for each object there, copy its left and then its right.",
        "refcount": "An object's count is the number of roots and fields that refer to it. An "
        "object whose count is 0 is freed, and its fields then no longer count. Go on until no "
        "count is 0. Nothing else is ever freed.",
    }

    def __init__(self, rng: Rng) -> None:
        names = shuffled(rng, _OBJECTS)
        n_live, n_cycle = rng.between(6, 8), 2
        live, cycle, rest = names[:n_live], names[n_live:][:n_cycle], names[n_live + n_cycle :]
        self.roots = live[:2]
        self.fields: dict[tuple[str, str], str] = {}
        for i in range(len(self.roots), n_live):
            self._link(rng, live[:i], live[i])
        self._link(rng, cycle[:1], cycle[1])
        self._link(rng, cycle[1:], cycle[0])
        self._link(rng, rest[:1], rest[1])
        for name in rest[2:]:
            self._link(rng, [*cycle, *rest[:2]], name)
        for holders in (live, live, live, cycle, rest):
            self._link(rng, holders, pick(rng, live))
        self._link(rng, rest[:2], pick(rng, cycle))

    def _link(self, rng: Rng, holders: list[str], target: str) -> None:
        """From one of the holders' empty fields, if they have any."""
        places = [(name, field) for name in holders if name != target for field in _FIELDS]
        if empty := [place for place in places if place not in self.fields]:
            self.fields[pick(rng, empty)] = target

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        return _QUESTIONS[policy]

    def statement(self) -> str:
        rows = [(name, *(self.fields.get((name, f), "-") for f in _FIELDS)) for name in _OBJECTS]
        return f"""\
A heap has these objects. Each has two fields, which refer to other objects; `-` is null.

{table(("Object", *_FIELDS), rows)}

The program has two roots: root1 refers to {self.roots[0]}, and root2 refers to {self.roots[1]}.
There are no others. The program is stopped while the collector works.
Start from this heap for each collector."""

    def solve(self, policy: str) -> Solution | None:
        links = {f"{name}.{field}": target for (name, field), target in self.fields.items()}
        scenario = {
            "config": {"heap": {"collector": policy, "track_accesses": False}},
            "classes": {"Node": {"refs": _FIELDS}},
            "steps": [
                *({"new": {"class": "Node", "as": name}} for name in _OBJECTS),
                {"let": dict(zip(_ROOTS, self.roots, strict=True)) | links},
                {"let": dict.fromkeys(_OBJECTS, "null")},
                "gc.collect",
                {"print": "collected"},
            ],
        }
        kinds = ("heap.alloc", "gc.move", "gc.shade", "gc.scan", "gc.free", "print")
        story = _story(observe(scenario, *kinds)[1])
        freed = [name for kind, name in story if kind == "gc.free"]
        if policy == "refcount":
            working = f"Counts reach 0, one after another, for: {spaced(freed)}\n"
            working += "Each other object is reached from a root or from a cycle."
            return Solution({"freed": sorted(freed)}, working)
        grey: list[str] = []
        scans = []
        for kind, name in story:
            if kind == "gc.shade":
                grey.append(name)
            elif kind == "gc.scan":
                grey.remove(name)
                scans.append((name, list(grey)))
        answers: dict[str, Answer] = {
            "order": [name for name, _ in scans],
            "grey": sorted(scans[_EARLY - 1][1]),
            "freed": sorted(freed),
        }
        rows = [(name, spaced(waiting)) for name, waiting in scans]
        working = table(("Scanned", "Then waiting, oldest first"), rows)
        return Solution(answers, f"{working}\n\nNever reached: {spaced(sorted(freed))}")


def _story(events: list[Record]) -> list[tuple[str, str]]:
    """The kind of each event up to the end of the collection, and the name of its object."""
    names: dict[str, str] = {}  # by address
    story = []
    for event in events:
        kind = event["event"]
        if kind == "print":
            break
        if kind == "heap.alloc":
            names[event["address"]] = _OBJECTS[len(names)]
        elif kind == "gc.move":
            names[event["address"]] = names[event["from"]]
        story.append((kind, names[event["address"]]))
    return story
