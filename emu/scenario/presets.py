"""Read a process's `map` and `tlb`: the page table and the TLB entries that it starts with."""

from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_list, as_text, is_null, mapping
from emu.base.errors import InputError
from emu.base.scalars import Flag, Integer, Scalar
from emu.base.section import Section, Unread, key
from emu.scenario.unit import Unit
from emu.vm.presets import PresetPage


class Protection(Scalar[int]):
    """`none`, or some of `rwx`. It gives the rights."""

    def is_keyword(self, text: str) -> bool:
        return text.lower() == "none" or (bool(text) and not text.lower().strip("rwx-"))

    def convert(self, text: Text, constants: Constants) -> int:
        if not self.is_keyword(text):
            raise InputError(text.place, f"expected none, or some of rwx such as rw, not '{text}'")
        return sum(1 << i for i, letter in enumerate("rwx") if letter in text.lower())


class PageSpec(Section):
    frame: object = key(Unread(), "null", "Without one, the page starts on the disk.")
    protection: int = key(Protection(), "rwx", "`none`, or some of `rwx`.")
    dirty: bool = key(Flag(), False, "Its dirty bit.")
    referenced: bool = key(Flag(), False, "Its referenced bit.")


def read_map(unit: Unit, table: Map) -> dict[int, PresetPage]:
    """A page whose value is null is left out."""
    presets: dict[int, PresetPage] = {}
    for written, value in table.named():
        page = _page(unit, written)
        if page in presets:
            raise InputError(written.place, f"page {page} is mapped twice; remove one")
        if isinstance(value, Map):
            presets[page] = _preset(unit, value)
        elif not _is_null(unit, value):
            presets[page] = _preset(unit, mapping({"frame": value}, value.place))
    return presets


def read_tlb(unit: Unit, listed: Node, presets: dict[int, PresetPage]) -> list[int]:
    pages = []
    for written in as_list(listed):
        pages.append(_page(unit, as_text(written)))
        if pages[-1] not in presets or presets[pages[-1]].frame is None:
            advice = "a TLB holds only resident pages; give it a frame in `map`"
            raise InputError(written.place, f"page {written} has no frame, and {advice}")
    return pages


def _page(unit: Unit, written: Text) -> int:
    mmu = unit.config.mmu
    return Integer(0, (1 << mmu.address_bits - mmu.page_shift) - 1).parse(written, unit.constants)


def _preset(unit: Unit, node: Map) -> PresetPage:
    spec = PageSpec.read(node, unit.program.settings.context)
    if "frame" in node and not _is_null(unit, node["frame"]):
        frame = Integer(0, unit.config.n_frames - 1).parse(node["frame"], unit.constants)
        return PresetPage(frame, spec.protection, spec.dirty, spec.referenced)
    if spec.dirty or spec.referenced:
        message = "a page with no frame is neither dirty nor referenced; give it a `frame`"
        raise InputError(node.where("dirty", "referenced"), message)
    return PresetPage(None, spec.protection)


def _is_null(unit: Unit, node: Node) -> bool:
    return is_null(unit.constants.substitute(node) if isinstance(node, Text) else node)
