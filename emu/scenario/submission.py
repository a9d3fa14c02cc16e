"""Fill in what a lab leaves to its students from a student's own scenario.

Only a program and answers are taken, since even a new param could stand in for a word of the lab's
`expect`.
"""

import re
from collections.abc import Iterable, Iterator

from emu.base.document import Map, Node, Seq, Text, as_map, as_text, is_null, mapping, text
from emu.base.errors import InputError

_PROGRAM = ("semaphores", "mutexes", "classes", "procedures", "processes")


def with_program(lab: Map, submission: Map) -> Map:
    """The lab, with the student's program if it has none, or else the procedures that it lacks."""
    wanted = ("procedures",) if "processes" in lab else _PROGRAM
    program = {key: node for key, node in submission.items() if key in wanted}
    merged = mapping(program | lab, lab.place if "processes" in lab else submission.place)
    if "procedures" in program and "procedures" in lab:
        theirs = as_map(program["procedures"])
        merged["procedures"] = mapping(theirs | as_map(lab["procedures"]), theirs.place)
    return merged


def answers(params: dict[str, Text], submission: Map, parts: Iterable[Node]) -> dict[str, Text]:
    """The student's value for each blank param that these parts of the lab use."""
    given = as_map(submission.get("params", mapping({}, submission.place)))
    used = _params_used(params, parts)
    return {name: _answer(name, given) for name in params if name in used and is_null(params[name])}


def _params_used(params: dict[str, Text], parts: Iterable[Node]) -> set[str]:
    """Directly, or through other params."""
    used: set[str] = set()
    waiting = list(parts)
    while waiting:
        found = params.keys() & set(_words(waiting.pop())) - used
        used |= found
        waiting += [params[name] for name in found]
    return used


def _words(node: Node) -> Iterator[str]:
    if isinstance(node, Text):
        yield from re.findall(r"[\w.]+", node)
        return
    for item in node.values() if isinstance(node, Map) else node:
        yield from _words(item)


def _answer(name: str, given: Map) -> Text:
    """A list becomes text, as a sequence's `values` take it."""
    if name not in given or is_null(given[name]):
        problem = f"`{name}` has no answer; write `params: {{{name}: VALUE}}`"
        raise InputError(given.where(name), problem)
    node = given[name]
    if isinstance(node, Seq):
        node = text(", ".join(map(as_text, node)) or ",", node.place)
    answer = as_text(node)
    if set(answer) & set("*?["):  # `expect` would take it for a glob
        raise InputError(answer.place, "an answer is one value, with no `*`, `?` or `[`")
    return answer
