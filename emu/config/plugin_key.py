"""A config key that names a plug-in: `lru`, or `{name: clock, load_referenced: false}`."""

from emu.base.document import Map, Node, Text, as_map, mapping, text
from emu.base.plugins import Chosen, Family
from emu.base.section import Context


class PluginKey:
    """The type of such a key. `default` is its name when a layer gives only options."""

    def __init__(self, family: Family, default: str, optional: bool = False) -> None:
        self.family = family
        self.default = default
        self.optional = optional

    def merge(self, old: Node | None, new: Node) -> Map:
        """Lay `new` over `old`. Another name drops the old plug-in's options."""
        below = self._spelled_out(text(self.default, new.place) if old is None else old)
        above = self._spelled_out(new)
        renamed = str(above.get("name", below["name"])).lower() != str(below["name"]).lower()
        return above if renamed else mapping(below | above, new.place)

    def _spelled_out(self, node: Node) -> Map:
        return mapping({"name": node}, node.place) if isinstance(node, Text) else as_map(node)

    def read(self, node: Node, context: Context) -> Chosen:
        written = self.merge(None, node)
        return context.plugins.choose(self.family, written, context.constants, self.optional)

    def written(self, value: Chosen) -> object:
        return value.written()
