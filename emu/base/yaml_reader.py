"""Read YAML into a document, naming the cause of each mistake that YAML invites."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.reader import Reader, ReaderError

from emu.base.document import Map, Node, Seq, Text, as_map, colon_hint, dash_hint, mapping, text
from emu.base.errors import InputError, Place

MAX_BYTES = 32 << 20
MAX_DEPTH = 100
MAX_NODES = 2_000_000

_QUOTE = "quote the whole value"
# A placeholder such as `#{i}`, and not a mapping that has been commented out.
_LOST_PLACEHOLDER = re.compile(r"[ \t]+#\{(?![^}\n]*: )")
_HINTS = (
    (r"^[ -]*\t", "a tab is used to indent; use spaces"),
    (r"[:,-]\xa0|^ *\xa0", "the line has a no-break space; use a plain one"),
    (r"^```", "this is a Markdown fence; remove the line"),
    (r"\ufeff", "the line has a byte-order mark, as if two files were joined; remove it"),
    (r"[：，｛｝［］　“”]", "the line has full-width punctuation; use the ASCII form"),
    (r"^[\s-]*[\w.]+:[^\s/]|\w:[\[{]", "a colon needs a space after it"),
    (r":\s+[*&!%@`]", f"a value that starts with * & ! % @ or ` is special to YAML; {_QUOTE}"),
    (r"\{.*\w\[", f"an element such as a[i] inside {{ }} is special to YAML; {_QUOTE}"),
    (r":\s+[^'\"{\[]*(\{|: )|:\s+\{\w+\}", f"braces and colons are special to YAML; {_QUOTE}"),
)


def read_file(path: Path, named_at: Place | None = None) -> bytes:
    """A file that cannot be read is an InputError at `named_at`, or else at the file."""
    if "\0" in str(path):
        raise InputError(named_at or Place(str(path)), "a file's name cannot hold a zero byte")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        place = named_at or Place(str(path))
        raise InputError(place, f"cannot read '{path}': {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(Place(str(path), 1, 1), f"the file is over {MAX_BYTES >> 20} MiB")
    return data


def load(data: bytes, file: str) -> Node:
    """The one document in `data`. An empty file gives empty text."""
    builder = _Builder(_decoded(data, file), file)
    try:
        builder.refuse_flood()
        return builder.document()
    except yaml.MarkedYAMLError as error:
        raise builder.explain(error) from None


class _Decoder(Reader):
    def check_printable(self, data: str) -> None:
        """Left until the whole text is there to give a place in."""


def _decoded(data: bytes, file: str) -> str:
    try:
        source: str = _Decoder(data).buffer.removeprefix("\ufeff").removesuffix("\0")
    except ReaderError as error:
        place = Place(file, data[: error.position].count(b"\n") + 1, 1)
        raise InputError(place, f"not text ({error.reason}); save the file as UTF-8") from None
    if found := Reader.NON_PRINTABLE.search(source):
        lines = source[: found.end()].split("\n")
        problem = f"a control character, U+{ord(found[0]):04X}, is here; remove it"
        if "\0" in source:
            problem = "not text (it has zero bytes); save the file as UTF-8"
        raise InputError(Place(file, len(lines), len(lines[-1])), problem)
    return source


class _Anchor(NamedTuple):
    node: Node
    n_nodes: int
    n_characters: int
    height: int


class _Builder:
    def __init__(self, source: str, file: str) -> None:
        self.source = source
        self.file = file
        self.next_event: Callable[[], Any] = yaml.CBaseLoader(source).get_event
        self.anchors: dict[str, _Anchor] = {}
        # These three are as if each alias were written out.
        self.n_nodes = 0
        self.n_characters = 0
        self.deepest = 0

    def refuse_flood(self) -> None:
        """Speed: counting values takes a fifth of the time of building them, and no memory."""
        if sum(map(self.source.count, "::,-?[{")) < MAX_NODES:  # a colon comes with two
            return
        n_nodes = depth = 0
        for event in iter(yaml.CBaseLoader(self.source).get_event, None):
            if isinstance(event, yaml.NodeEvent):
                n_nodes += 1
                depth += isinstance(event, yaml.CollectionStartEvent)
                if n_nodes > MAX_NODES or depth > MAX_DEPTH + 1:  # the root is at 0
                    self.count(self.place(event), n_nodes, depth)
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1

    def document(self) -> Node:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return text("", Place(self.file, 1, 1))
        root = self.node(self.next_event(), 0, False)
        self.next_event()
        after = self.next_event()
        if not isinstance(after, yaml.StreamEndEvent):
            raise InputError(self.place(after), "a second document starts here; remove `---`")
        return root

    def place(self, event: yaml.Event) -> Place:
        mark = event.start_mark
        assert mark is not None
        return Place(self.file, mark.line + 1, mark.column + 1)

    def node(self, event: yaml.Event, depth: int, in_flow: bool) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        place = self.place(event)
        if event.tag not in (None, "!"):
            advice = f"remove it, or {_QUOTE}"
            if (name := event.tag[1:]).isidentifier():
                advice += f"; for C's !{name}, write 'not {name}'"
            raise InputError(place, f"YAML reads '{event.tag}' as a tag; {advice}")
        n_nodes, n_characters, deepest_outside = self.n_nodes, self.n_characters, self.deepest
        self.deepest = 0
        self.count(place, 1, depth)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = self.scalar(event, place, in_flow)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self.sequence(place, depth + 1, bool(event.flow_style))
        else:
            node = self.mapping(place, depth + 1, bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(
                node, self.n_nodes - n_nodes, self.n_characters - n_characters, self.deepest - depth
            )
        self.deepest = max(self.deepest, deepest_outside)
        return node

    def count(self, place: Place, n_nodes: int, depth: int) -> None:
        self.n_nodes += n_nodes
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise InputError(place, f"nesting is over {MAX_DEPTH} levels deep")
        if self.n_nodes > MAX_NODES:
            raise InputError(place, f"over {MAX_NODES:,} values, counting each use of an alias")

    def alias(self, event: yaml.AliasEvent, depth: int) -> Node:
        place = self.place(event)
        if event.anchor not in self.anchors:
            message = f"YAML reads '*{event.anchor}' as an alias, and no anchor has that name"
            raise InputError(place, f"{message}; if it is text, quote it")
        anchor = self.anchors[event.anchor]
        self.count(place, anchor.n_nodes, depth + anchor.height)
        self.n_characters += anchor.n_characters
        if self.n_characters > MAX_BYTES:
            raise InputError(place, f"over {MAX_BYTES >> 20} MiB, counting each use of an alias")
        return anchor.node

    def scalar(self, event: yaml.ScalarEvent, place: Place, in_flow: bool) -> Text:
        value = event.value
        self.n_characters += len(value)
        if not event.style:
            assert event.end_mark is not None
            end = event.end_mark.index
            if _LOST_PLACEHOLDER.match(self.source, end):
                raise InputError(place, f"YAML takes ' #' as the start of a comment; {_QUOTE}")
            if (
                in_flow
                and value.count("(") > value.count(")")
                and self.source[end : end + 1] == ","
            ):
                raise InputError(place, f"YAML ends this value at the comma; {_QUOTE}")
        return text(value, place, bool(event.style))

    def sequence(self, place: Place, depth: int, in_flow: bool) -> Seq:
        node = Seq()
        node.place = place
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            node.append(self.node(event, depth, in_flow))
        return node

    def mapping(self, place: Place, depth: int, in_flow: bool) -> Map:
        node = mapping({}, place)
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            key = self.node(event, depth, in_flow)
            if not isinstance(key, Text):
                raise InputError(key.place, f"a key must be a name; if this is text, {_QUOTE}")
            if key in node:
                first = node[key].place.line
                message = f"duplicate key '{key}' (first on line {first})"
                raise InputError(key.place, f"{message}; remove one, or start a new item with `- `")
            node[key] = value = self.node(self.next_event(), depth, in_flow)
            if in_flow and value == "" and not key.quoted and (hint := colon_hint(key)):
                raise InputError(key.place, f"{hint}; or if this is text, {_QUOTE}")
        return _merged(node) if "<<" in node else node

    def explain(self, error: yaml.MarkedYAMLError) -> InputError:
        mark = error.problem_mark
        assert mark is not None
        lines = self.source.splitlines()
        problem = f"{error.problem} {error.context or ''}".strip()
        # The parser often notices a mistake on the line after it.
        for number in (mark.line, mark.line - 1):
            line = lines[number].partition(" # ")[0] if 0 <= number < len(lines) else ""
            if hint := dash_hint(line.lstrip(" ")):
                return InputError(
                    Place(self.file, number + 1, len(line) - len(line.lstrip()) + 1), hint
                )
            for pattern, hint in _HINTS:
                if found := re.search(pattern, line[:1000]):
                    column = mark.column if number == mark.line else found.start()
                    return InputError(Place(self.file, number + 1, column + 1), hint)
        place = Place(self.file, mark.line + 1, mark.column + 1)
        return InputError(place, f"invalid YAML: {problem}; check indents, brackets and quotes")


def _merged(node: Map) -> Map:
    """Apply a merge key: the mapping's own keys win, then the earlier source."""
    sources = node.pop("<<")
    result = mapping({}, node.place)
    for source in sources if isinstance(sources, Seq) else [sources]:
        for key, value in as_map(source).items():
            result.setdefault(key, value)
    result.update(node)
    return result
