"""A JSON Schema of scenario and config files, for completion and hints in editors.

It checks keys and shapes. Values may be params or expressions, so those are left to `emu check`.
"""

from typing import Any

from emu.base import catalog
from emu.base.bundled import bundled
from emu.base.clock import COUNTERS
from emu.base.plugins import Plugins, options_of
from emu.base.scalars import OrWord, Scalar
from emu.base.section import ByName, KeyType, ListOf, Nested, Section, Unread
from emu.config.plugin_key import PluginKey
from emu.config.schema import Config
from emu.kernel.catalog import THREAD_TIMES
from emu.kernel.process.exits import EXIT_TYPES
from emu.scenario.expect import ENDS, EXPECT_KEYS, FINDING_KINDS
from emu.scenario.expected_events import EventSequence
from emu.scenario.schema import Case, Scenario, ThreadSpec
from emu.scenario.syntax import REQUIRED, STEPS, Arg, Expression, Syntax
from emu.scenario.vocabulary import vocabulary

Schema = dict[str, Any]

STATUS = (
    "A variable for the error code, which is 0 on success. Without it, a failure raises a "
    "leave, Symbian's kind of exception."
)

_VALUE: Schema = {"type": ["string", "number", "boolean", "null"]}


def json_schema(kinds: list[str]) -> Schema:
    """`kinds` has `scenario`, `config` or both."""
    definitions: dict[str, Schema] = {"Step": _step(), "Expect": _expect()}
    for model in (Scenario, Config):
        _section(model, definitions)
    config, heap = definitions["Config"]["properties"], definitions["HeapConfig"]["properties"]
    config["extends"] = _words(bundled("config")) | {"description": "The config to start from."}
    config["description"] = _VALUE | {"description": "What the config models."}
    share = _VALUE | {"description": "The thread whose heap it uses."}
    for owner in (Scenario, Case):
        keys = definitions[owner.__name__]["properties"]
        keys["config"] |= {"anyOf": [_words(bundled("config")), _ref(Config)]}
        keys["expect"] |= {"allOf": [{"$ref": "#/$defs/Expect"}]}
    definitions[ThreadSpec.__name__]["properties"]["heap"] |= _mapping(heap | {"share": share})
    definitions["Scenario"]["oneOf"] = [{"required": ["steps"]}, {"required": ["processes"]}]
    definitions["Scenario"]["type"] = "object"
    roots = [definitions[kind.title()] for kind in kinds]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"An emu {' or '.join(kinds)}",
        **(roots[0] if len(roots) == 1 else {"anyOf": roots}),
        "$defs": definitions,
    }


def _ref(model: type) -> Schema:
    return {"$ref": f"#/$defs/{model.__name__}"}


def _mapping(properties: dict[str, Schema], required: list[str] | None = None) -> Schema:
    """A key with nothing after it is an empty mapping."""
    keys = {"properties": properties, "additionalProperties": False}
    if required:
        return {"type": "object", **keys, "required": required}
    return {"type": ["object", "null"], **keys}


def _list(item: Schema) -> Schema:
    return {"type": ["array", "null"], "items": item}


def _words(suggestions: Any) -> Schema:
    """Any other text may be a param's name, a path, or the same in capitals."""
    return {"anyOf": [{"enum": list(suggestions)}, {"type": "string"}]}


def _section(model: type[Section], definitions: dict[str, Schema]) -> Schema:
    properties = {}
    for name, key in model.keys.items():
        hints: Schema = {"description": key.description}
        if key.default not in (..., None, "", {}, []):
            hints["default"] = key.default
        properties[name] = _type(key.type, definitions) | hints
    required = [name for name, key in model.keys.items() if key.is_required]
    definitions[model.__name__] = _mapping(properties, required)
    return _ref(model)


def _type(kind: KeyType, definitions: dict[str, Schema]) -> Schema:
    if isinstance(kind, PluginKey):
        return _plugin(kind)
    if isinstance(kind, Nested):
        section = _section(kind.section, definitions)
        return {"anyOf": [section, _words(["none"])]} if kind.optional else section
    if isinstance(kind, ListOf):
        return _list(_type(kind.item, definitions))
    if isinstance(kind, ByName):
        return _mapping({}) | {"additionalProperties": _type(kind.item, definitions)}
    assert isinstance(kind, Scalar)
    return _scalar(kind)


def _scalar(kind: Scalar[Any]) -> Schema:
    schema = dict(kind.json_schema())
    if isinstance(kind, OrWord):
        return {"anyOf": [{"enum": [kind.word]}, _scalar(kind.other)]}
    if isinstance(kind, Unread) and "type" in schema:
        types = schema["type"]
        schema["type"] = [*([types] if isinstance(types, str) else types), "null"]
    return schema


def _plugin(key: PluginKey) -> Schema:
    plugins = Plugins()
    names = plugins.names(key.family)
    name = _words(names + [key.family.nothing] * key.optional)
    options = {
        option: _scalar(declared.type) | {"description": declared.description}
        for each in names
        for option, declared in options_of(plugins.find(key.family, each)).items()
    }
    return {"anyOf": [name, {"type": "object", "properties": {"name": name, **options}}]}


def _step() -> Schema:
    steps = [kind.syntax for _, kind in sorted(vocabulary().steps.items())]
    bare = [s.name for s in steps if all(arg.default is not REQUIRED for arg in s.args)]
    written = {s.name: _arguments(s) | {"description": s.description} for s in steps}
    one_key = {"type": "object", "minProperties": 1, "maxProperties": 1}
    return {"anyOf": [{"enum": bare}, _mapping(written) | one_key]}


def _arguments(syntax: Syntax) -> Schema:
    if syntax.any_keys:
        return {"type": "object", "additionalProperties": _VALUE}
    named = {arg.name: _argument(arg) | {"description": arg.description} for arg in syntax.args}
    if syntax.gives:
        named["as"] = _VALUE | {"description": syntax.gives}
    if syntax.takes_status:
        named["status"] = _VALUE | {"description": STATUS}
    in_full = _mapping(named, [arg.name for arg in syntax.args if arg.default is REQUIRED])
    if not syntax.args:
        return in_full
    return {"anyOf": [in_full, _argument(syntax.args[0]) | {"not": {"type": "object"}}]}


def _argument(arg: Arg) -> Schema:
    if isinstance(arg.type, Scalar):
        return _scalar(arg.type)
    if isinstance(arg.type, Expression):
        return _VALUE
    return _list({"$ref": "#/$defs/Step"}) if arg.type == STEPS else {}


def _expect() -> Schema:
    amount = {"anyOf": [_VALUE, _mapping({"min": _VALUE, "max": _VALUE})]}
    metrics = {
        name: amount | {"description": m.description}
        for name, m in (catalog.metrics() | THREAD_TIMES).items()
    }
    ending = {
        "type": _words(EXIT_TYPES),
        "reason": _VALUE,
        "category": _VALUE,
    }
    thread = ending | {
        "exit": _mapping(ending),
        "metrics": _mapping({name: metrics[name] for name in (*COUNTERS, *THREAD_TIMES)}),
    }
    kind = _words(catalog.events())
    shapes = {
        "end": _words(ENDS),
        "output": _list(_VALUE),
        "metrics": _mapping({name: metrics[name] for name in catalog.metrics()}),
        "threads": _mapping({}) | {"additionalProperties": _mapping(thread)},
        "findings": _list(_words(FINDING_KINDS)),
        "sequences": {
            "type": "array",
            "items": _mapping({key: {} for key in EventSequence.KEYS}),
        },
        "events": _list({"anyOf": [kind, {"type": "object", "properties": {"event": kind}}]}),
    }
    return _mapping({key: shapes[key] | {"description": why} for key, why in EXPECT_KEYS.items()})
