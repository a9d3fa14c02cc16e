"""What a newcomer meant, when they wrote a word from C or Python that scenarios lack."""

import re
from collections.abc import Collection, Mapping

from emu.base.document import Map, Node, Seq, as_map, check_keys, colon_hint
from emu.base.errors import InputError, Panic, unknown
from emu.base.expression import as_assignment
from emu.scenario.syntax import Arg, Syntax
from emu.scenario.vocabulary import vocabulary


def _by_word(advice: dict[str, str]) -> dict[str, str]:
    return {word: text for words, text in advice.items() for word in words.split()}


_FORMS = {
    "for": "`for: {name: i, from: 0, to: n, do: [...]}`",
    "while": "`while: {cond: i < n, do: [...]}`",
    "repeat": "`repeat: {times: n, do: [...]}`",
    "if": "`if: {cond: x > 0, then: [...], else: [...]}`",
}
_ALLOC = "write the step `alloc: {size: 64, as: p}`"
_PROCEDURE = "write `procedures: {NAME: {args: [...], steps: [...]}}` at the top level"

_STEPS = _by_word(
    {
        "malloc": _ALLOC,
        "calloc": "write `alloc: {size: 64, zero: true, as: p}`",
        "memset": "write `write: {at: p, size: 64, fill: 0}`",
        "load": "write `read: {at: ADDRESS, as: x}`",
        "store": "write `write: {at: ADDRESS, value: x}`",
        "printf println puts echo log": 'write `print: "x is {x}"`',
        "set assign var int long": "write `let: {x: 1}`",
        "loop foreach range": f"write {_FORMS['for']}",
        "until": f"write {_FORMS['while']}",
        "do": f"it goes inside its loop: {_FORMS['while']}",
        "then else": f"it goes inside its `if`: {_FORMS['if']}",
        "elif elseif switch match": "put another `if` in the `else` of the first",
        "def function func void procedure": _PROCEDURE,
        "raise": "write `leave: CODE`, or `throw: CODE` for a C++ exception",
        "except catch": "it goes inside its `try`: `try: {do: [...], catch: [...]}`",
        "del": "write `delete` for an object, or `free` for a cell",
        "pass": "leave it out: a list of steps may be empty",
        "goto": "use a loop, with `break` or `continue`",
        "delay usleep": "write `sleep: 5ms`",
        "pthread_create thread": "declare the thread under `threads`, and write `spawn: NAME`",
        "pthread_join waitpid": "write `join: NAME`",
    }
)
_FUNCTIONS = _by_word(
    {
        "malloc calloc alloc": _ALLOC,
        "len": "keep the length in a variable; alloc_len(p) is a cell's usable bytes",
        "sizeof": "a word has word_size bytes",
        "range": f"write {_FORMS['for']}",
        "rand randint randrange": "write random(low, high)",
        "abs": "write max(x, -x)",
        "pow": "write a ** b",
        "int floor": "every value is a whole number already, and `/` rounds down",
        "hex str": 'to show a value, write `print: "{x}"` or `print: "{x:#x}"`',
    }
)
_NAMES = _by_word({"None nil nullptr": "write null"})
_TOP_LEVEL = _by_word(
    {
        "main program code run": "write `steps`",
        "functions def": "write `procedures`",
        "variables vars constants": "write `params` for constants, or `globals` for variables",
        "threads": "they go in a process: `processes: {app: {threads: ...}}`",
        "structs types": "write `classes`",
        "name title": "write `description`",
        "mmu paging memory heap cpu kernel caches": "it goes under `config`",
        "tlb": "it goes under `config`, as `mmu: {tlb: ...}`",
    }
)
_OF_PROCEDURE = _by_word(
    {"params parameters arguments": "write `args`", "body do code": "write `steps`"}
)
# For each word, the arguments that it may stand for. The first that the step has is offered.
_ARGUMENTS = _by_word(
    {
        "condition test when while": "cond",
        "body steps then do": "do then",
        "variable index as": "name",
        "start": "from",
        "end stop until": "to",
        "step stride": "by",
        "count n": "times",
        "address addr": "at",
        "bytes length len": "size",
        "into result": "as",
        "var": "name as",
        "name": "procedure as",
        "function": "procedure",
        "arguments": "args",
        "ptr pointer": "cell",
        "val data": "value",
    }
)

_ASSIGNMENT = re.compile(r"(?:\w+ )?([\w.\[\]]+)\s*=(?!=)\s*(.+?);?")


def unknown_step(name: str, steps: Collection[str], procedures: Collection[str]) -> str:
    """Why this is no step. It may be a whole statement of another language."""
    word = re.split(r"\W", name, maxsplit=1)[0]
    advice = _STEPS.get(name.lower(), "")
    if word in procedures:
        call = name.rstrip(";") if "(" in name else f"{word}(...)"
        advice = f"to call the procedure, write `call: {call}`"
    elif name.startswith(("//", "/*")):
        advice = "a comment starts with #"
    elif word in _FORMS and word != name and ":" not in name:
        advice = f"write {_FORMS[word]}"
    elif assignment := _as_let(name):
        advice = f"write `{assignment}`"
    elif hint := colon_hint(name):
        return hint
    elif re.match(r"\w+[ (]", name):
        advice = _STEPS.get(word, "")
        if word in steps:
            advice = f"a colon comes after a step's name, as in `{word}: ...`"
    if advice:
        return unknown("step", name, [], advice)
    return unknown("step", name, steps, "`emu list steps` shows them all")


def no_value(statement: str) -> str:
    """Why a `let` has no `NAME: VALUE` here."""
    if assignment := _as_let(statement):
        return f"`let` takes `NAME: VALUE`; write `{assignment}`"
    return f"`let` takes `NAME: VALUE`, and '{statement}' has no value"


def _as_let(statement: str) -> str:
    if simple := as_assignment(statement):
        return simple
    found = _ASSIGNMENT.fullmatch(statement)
    if found is None:
        return ""
    name, value = (f'"{part}"' if re.search(r"[\[,]", part) else part for part in found.groups())
    return f"let: {{{name}: {value}}}"


def unknown_function(name: str, known: Collection[str]) -> str:
    if name in _FUNCTIONS:
        return unknown("function", name, [], _FUNCTIONS[name])
    return unknown("function or procedure", name, known)


def unknown_name(name: str, known: Collection[str], procedures: Collection[str]) -> str:
    if name in procedures:
        return f"'{name}' is a procedure; to call it, write {name}(...)"
    if name in _NAMES:
        return unknown("name", name, [], _NAMES[name])
    return unknown("name", name, known, "set it first with `let` or `as`")


def checked_outline(document: Node, allowed: Collection[str]) -> Map:
    """Refuse a scenario whose keys, or whose procedures' or processes', are in the wrong place."""
    if isinstance(document, Seq):
        raise InputError(document.place, "the file is a list; write `steps:` above it")
    outline = as_map(document)
    step_names = dict.fromkeys(vocabulary().steps, "it is a step, and goes in a list under `steps`")
    _advise(outline, allowed, step_names | _TOP_LEVEL)
    check_keys(outline, allowed)
    for procedure in _parts(outline, "procedures"):
        if isinstance(procedure, Seq):
            raise InputError(procedure.place, "a procedure's steps go under its key `steps`")
        _advise(procedure, [], _OF_PROCEDURE)
    for process in _parts(outline, "processes"):
        _advise(process, [], {"steps": "they go in a thread: `threads: {main: {steps: [...]}}`"})
    return outline


def _parts(outline: Map, key: str) -> list[Node]:
    return list(as_map(outline[key]).values()) if key in outline else []


def _advise(node: Node, allowed: Collection[str], advice: Mapping[str, str]) -> None:
    for key, _ in node.named() if isinstance(node, Map) else []:
        if key not in allowed and key in advice:
            raise InputError(key.place, unknown("key", key, [], advice[key]))


def check_arguments(syntax: Syntax, given: Map, allowed: Collection[str]) -> None:
    """Refuse an argument that the step does not have."""
    what = f"argument of `{syntax.name}`"
    for key, _ in given.named():
        if key in allowed:
            continue
        meant = [name for name in _ARGUMENTS.get(key, "").split() if name in allowed]
        if meant:
            raise InputError(key.place, unknown(what, key, [], f"did you mean '{meant[0]}'?"))
        if key in ("in", "range") and syntax.name == "for":
            raise InputError(key.place, unknown(what, key, [], f"write {_FORMS['for']}"))
        if key == "elif" and syntax.name == "if":
            raise InputError(key.place, unknown(what, key, [], _STEPS[key]))
    check_keys(given, allowed, what)


def missing_argument(syntax: Syntax, arg: Arg) -> str:
    problem = f"`{syntax.name}` needs `{arg.name}`"
    if syntax.name in _FORMS:
        return f"{problem}; write {_FORMS[syntax.name]}"
    return f"{problem}. {arg.description}"


def with_flat_hint(panic: Panic) -> Panic:
    """For a process that could have been flat: say so, if it used an address that it lacks."""
    if "outside the memory of process" not in panic.cause:
        return panic
    advice = "to use any address, as a textbook exercise does, write `layout: flat`"
    return Panic(panic.category, panic.reason, f"{panic.cause}; {advice}")
