"""A document as the user wrote it: text, lists and mappings, each knowing its place.

Every scalar is text. The schema gives it a type, so `no` and `00400000` mean what they say.
"""

from collections.abc import Collection, Mapping
from typing import TypeAlias

from emu.base.errors import InputError, Place, unknown


class Text(str):
    """A scalar, exactly as it was written."""

    __slots__ = ("place", "quoted")
    place: Place
    quoted: bool

    def at(self, offset: int) -> Place:
        """The place of one character, supposing that the text is on one line."""
        return self.place._replace(column=self.place.column + self.quoted + offset)


class Default(Text):
    """What a key that was left out stands for. It is never the name of a param."""

    __slots__ = ()


class Seq(list["Node"]):
    __slots__ = ("place",)
    place: Place


class Map(dict[str, "Node"]):
    """Keys are `Text` too, and stand in the order in which they were last written."""

    __slots__ = ("place",)
    place: Place

    def where(self, *keys: str) -> Place:
        """The place of whichever of `keys` was written last, or else of the mapping."""
        return next((self[key].place for key in reversed(self) if key in keys), self.place)

    def named(self) -> list[tuple[Text, "Node"]]:
        """The items, with their keys' places."""
        return [(text(key, self.place), value) for key, value in self.items()]


Node: TypeAlias = Text | Seq | Map


def text(value: str, place: Place, quoted: bool = False) -> Text:
    """As a node. One that is a node already keeps its own place."""
    if isinstance(value, Text):
        return value
    node = Text(value)
    node.place = place
    node.quoted = quoted
    return node


def default_node(value: object, place: Place) -> Node:
    if not isinstance(value, str):
        return to_node(value, place)
    node = Default(value)
    node.place, node.quoted = place, False
    return node


def mapping(items: Mapping[str, Node], place: Place) -> Map:
    node = Map(items)
    node.place = place
    return node


def to_node(value: object, place: Place) -> Node:
    """Plain Python data as a document, all at one place."""
    if isinstance(value, Text | Seq | Map):
        return value
    if isinstance(value, Mapping):
        return mapping({text(str(k), place): to_node(v, place) for k, v in value.items()}, place)
    if isinstance(value, list | tuple):
        node = Seq(to_node(item, place) for item in value)
        node.place = place
        return node
    spelled = str(value).lower() if value is None or isinstance(value, bool) else str(value)
    return text(spelled, place)


def to_plain(node: Node) -> object:
    """As dicts, lists and strings, without places."""
    if isinstance(node, Map):
        return {str(key): to_plain(value) for key, value in node.items()}
    return [to_plain(item) for item in node] if isinstance(node, Seq) else str(node)


def is_null(node: Node) -> bool:
    """Whether it is one of YAML's ways to write that there is no value."""
    return isinstance(node, Text) and node in ("", "~", "null", "Null", "NULL")


def as_text(node: Node) -> Text:
    if isinstance(node, Text):
        return node
    found = "a mapping" if isinstance(node, Map) else "a list"
    raise InputError(
        node.place,
        f"expected one value, but YAML reads this as {found}; if it is text, quote it",
    )


def as_map(node: Node) -> Map:
    """A key with nothing after it counts as an empty mapping."""
    if isinstance(node, Map):
        return node
    if node == "":
        return mapping({}, node.place)
    if isinstance(node, Seq):
        raise InputError(node.place, "expected `key: value` pairs, not a list")
    hint = colon_hint(node)
    raise InputError(node.place, hint or f"expected `key: value` pairs, not '{node[:60]}'")


def as_list(node: Node) -> list[Node]:
    """A key with nothing after it counts as an empty list."""
    if isinstance(node, Seq):
        return node
    if node == "":
        return []
    hint = dash_hint(node if isinstance(node, Text) else next(iter(node), ""))
    advice = "expected a list: start each item with `- `, or write [a, b]"
    raise InputError(node.place, hint or advice)


def check_keys(node: Map, allowed: Collection[str], what: str = "key") -> None:
    """Raise InputError at the first key that is not allowed, calling it a `what`."""
    for key, value in node.named():
        if key not in allowed:
            message = colon_hint(key) or unknown(what, key, allowed)
            if value == "" and " " in key:
                message += " (if it is the rest of the value before the comma, quote that value)"
            raise InputError(key.place, message)


def colon_hint(written: str) -> str:
    """Why YAML took `key: value` for one piece of text, if it seems to have."""
    if "：" in written:
        return f"'{written[:60]}' has a full-width colon; write ': '"
    if ":\xa0" in written:
        return f"'{written[:60]}' has a no-break space after the colon; use a plain one"
    if ":\u3000" in written:
        return f"'{written[:60]}' has a full-width space after the colon; use a plain one"
    if ":" in written:
        return f"'{written[:60]}' needs a space after the colon"
    return ""


def dash_hint(written: str) -> str:
    """Why YAML did not take this for a list's item, if it seems to be one."""
    if written.startswith(("－", "–", "—", "•")):
        return f"'{written[0]}' is not the ASCII dash; start the item with `- `"
    if written.startswith("-") and written[1:2].isalpha():
        return "a dash needs a space after it"
    return ""
