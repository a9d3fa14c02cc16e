"""Stack config layers. A later one changes only the keys that it writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from emu.base import yaml_reader
from emu.base.bundled import locate
from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_map, as_text, mapping, text, to_node, to_plain
from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.base.section import NOWHERE, Context, Key, Nested, Section
from emu.config.hardware import Cpu
from emu.config.heap import HeapConfig
from emu.config.kernel import KernelConfig
from emu.config.plugin_key import PluginKey
from emu.config.schema import Config

_TEXTBOOK_WORDS: dict[tuple[type[Section], str], str] = {
    (Config, "quantum"): "kernel.timeslice",
    (KernelConfig, "quantum"): "kernel.timeslice",
    (Config, "fit"): "heap.allocator.fit",
    (HeapConfig, "fit"): "heap.allocator.fit",
}


def layers_of(node: Node, folder: Path, seen: tuple[Path, ...] = ()) -> list[Map]:
    """The layers of a config, given inline or by name or path: what it extends, then itself."""
    if isinstance(node, Text) and node:
        if ":" in node and not (folder / node).exists():
            as_map(node)  # says what is wrong with the colon
        path = locate("config", node, node.place, folder)
        document = as_map(yaml_reader.load(yaml_reader.read_file(path, node.place), str(path)))
        if path.resolve() in seen:
            raise InputError(node.place, f"'{node}' extends itself; remove this `extends`")
        return layers_of(document, path.parent, (*seen, path.resolve()))
    layer = mapping(as_map(node), node.place)
    layer.pop("description", None)
    parent = layer.pop("extends", None)
    return [layer] if parent is None else [*layers_of(as_text(parent), folder, seen), layer]


def setting(dotted: str, value: object, place: Place) -> Map:
    """The layer that sets one dotted key."""
    node = to_node(value, place)
    if isinstance(node, Text) and node.startswith("{"):
        node = to_node(to_plain(yaml_reader.load(node.encode(), str(place))), place)
    for name in reversed(dotted.strip().split(".")):
        node = mapping({text(name, place): node}, place)
    return as_map(node)


def merge(model: type[Section], layers: Iterable[Node]) -> Map:
    merged = mapping({}, NOWHERE)
    for layer in layers:
        merged.place = layer.place
        for name, new in as_map(layer).named():
            if name not in model.keys and (meant := _meant(model, name)):
                raise InputError(name.place, f"unknown key '{name}'; did you mean {meant}?")
            old = merged.pop(name, None)  # so that keys stand in the order last written
            merged[name] = _merge_key(model.keys.get(name), old, new)
    return merged


def _meant(model: type[Section], name: str) -> str:
    """The keys that a textbook's word stands for, or one that is written without its section."""
    if (model, name) in _TEXTBOOK_WORDS:
        return f"'{_TEXTBOOK_WORDS[model, name]}'"
    types = {home: key.type for home, key in Config.keys.items() if model is Config}
    homes = [
        home for home, of in types.items() if isinstance(of, Nested) and name in of.section.keys
    ]
    return " or ".join(f"'{home}.{name}'" for home in homes)


def _merge_key(key: Key | None, old: Node | None, new: Node) -> Node:
    kind = key and key.type
    if isinstance(kind, PluginKey):
        return kind.merge(old, new)
    if isinstance(kind, Nested) and str(new).lower() != "none":
        return merge(kind.section, [old, new] if isinstance(old, Map) else [new])
    return new


class Settings:
    """A config resolved from its layers. `overrides` also outrank a thread's own heap keys."""

    def __init__(
        self,
        layers: list[Map],
        overrides: list[Map],
        params: Mapping[str, Text],
        plugins: Plugins,
    ) -> None:
        self.layers = layers
        self.overrides = overrides
        self.node = merge(Config, [*layers, *overrides])
        cpu = as_map(self.node.get("cpu", mapping({}, NOWHERE)))
        only_clock = mapping({k: v for k, v in cpu.items() if k == "clock"}, cpu.place)
        hz = Cpu.read(only_clock, Context(Constants(params))).clock
        self.context = Context(Constants(params, hz), plugins)
        self.config = Config.read(self.node, self.context)
        self.heaps = [self.config.heap]  # and each that `heap` has made

    def heap(self, own_keys: Map) -> HeapConfig:
        if not own_keys:
            return self.config.heap
        below = [layer["heap"] for layer in self.layers if "heap" in layer]
        above = [layer["heap"] for layer in self.overrides if "heap" in layer]
        merged = merge(HeapConfig, [*below, own_keys, *above])
        self.heaps.append(HeapConfig.read(merged, self.context))
        return self.heaps[-1]
