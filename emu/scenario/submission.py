"""Fill in what a lab leaves to its students from a student's own scenario."""

from emu.base.document import Map, as_map, as_text, mapping
from emu.base.errors import InputError

_PROGRAM = ("semaphores", "mutexes", "classes", "procedures", "processes")


def filled_in(lab: Map, submission: Map) -> Map:
    """Take the program if the lab has none, and the params that it leaves blank.

    Nothing else is taken, since even a new param could stand in for a word of the lab's `expect`.
    """
    merged = mapping(lab, lab.place)
    if "processes" not in lab:
        merged = mapping({k: v for k, v in submission.items() if k in _PROGRAM}, submission.place)
        merged.update(lab)
    if "params" in lab:
        params = merged["params"] = mapping(as_map(lab["params"]), lab["params"].place)
        answers = as_map(submission.get("params", mapping({}, submission.place)))
        for name in [name for name, value in params.items() if value == ""]:
            if answers.get(name, "") == "":
                problem = f"`{name}` has no answer; write `params: {{{name}: VALUE}}`"
                raise InputError(answers.where(name), problem)
            params[name] = answer = as_text(answers[name])
            if set(answer) & set("*?["):  # `expect` would take it for a glob
                raise InputError(answer.place, "an answer is one value, with no `*`, `?` or `[`")
    return merged
