"""Why an access took as long as it did, and why any other event happened."""

from pathlib import Path

from emu.analysis import search, stories
from emu.analysis.cache_path import CACHE_EVENTS, cache_lookups
from emu.analysis.query import concerns
from emu.analysis.translation import TLBS, Geometry
from emu.base.errors import InputError, Place
from emu.base.events import Record
from emu.runs import api
from emu.runs.history import History

_MISSES = [f"{tlb}.miss" for tlb in TLBS]
_FAULTS = ("page.fault", "page.soft_fault")
_BEFORE_A_FAULT = ("page.fallback", "page.split", "page.collapse")
# From a fault or miss: what took the page or entry away, and what needed its place.
_CAUSES_BACK = 2
_LONGEST_CHAIN = 5
_EFFECTS_WITHIN = 200  # events after their cause


def explain(
    run: api.Run,
    slowest: int | None = None,
    seq: int | None = None,
    address: int | None = None,
    findings: bool = False,
) -> Record:
    """What `emu explain --json` prints. Asked nothing, it takes the findings and slowest access."""
    history = api.history_of(run)
    if slowest is None and seq is None and address is None and not findings:
        slowest, findings = 1, True
    document: Record = {}
    if findings:
        document["findings"] = stories.of_findings(history)
    if address is not None:
        document |= stories.of_address(history, address)
    if slowest is not None:
        document["accesses"] = accesses(history, search.slowest_accesses(history, slowest))
    if seq is not None:
        event, effects = _numbered(history, seq)
        if event["event"] == "access":
            document["accesses"] = document.get("accesses", []) + accesses(history, [event])
        else:
            known = {seq: event}
            search.add_causes(history, known, _LONGEST_CHAIN)
            causes = search.chain(event, known, _LONGEST_CHAIN)
            document |= {"seq": seq, "event": event, "causes": causes, "effects": effects}
    return document | {"run": history.place.file, "notes": history.notes}


def _numbered(history: History, seq: int) -> tuple[Record, list[Record]]:
    history.check_seq(seq, "--seq")
    found = search.numbered(history, range(seq, seq + _EFFECTS_WITHIN))
    if seq not in found:
        raise InputError(Place("--seq"), f"event {seq} was not stored, and cannot be made again")
    return found[seq], [e for e in found.values() if seq in (e.get("cause"), e.get("miss"))]


def accesses(history: History, chosen: list[Record]) -> list[Record]:
    geometry = Geometry(history.config["mmu"])
    kinds = [*_MISSES, "tlb.shootdown", "page.*"]
    if any("served_by" in access for access in chosen):
        kinds += [*CACHE_EVENTS, "access"]
    meanwhile = search.during(history, chosen, kinds)
    own = {each["seq"]: _own(each, meanwhile[each["seq"]], geometry) for each in chosen}
    known = {event["seq"]: event for events in own.values() for event in events}
    search.add_causes(history, known, _CAUSES_BACK)
    return [
        _access(each, own[each["seq"]], known, geometry) | _code(history, each) for each in chosen
    ]


def _code(history: History, access: Record) -> Record:
    """The function and line that made an access, named as `emu profile` names them."""
    scenario, line = history.scenario_file, access["line"]
    if "pc" in access or not (scenario and line):
        return {
            "function": access.get("function", access.get("pc")),
            "source": access.get("source"),
        }
    return {"function": history.functions.get(line), "source": f"{Path(scenario).name}:{line}"}


def _own(access: Record, meanwhile: list[Record], geometry: Geometry) -> list[Record]:
    """The access's misses and faults, and what those did."""
    start, page_size = int(access["address"], 16), 1 << geometry.page_shift
    end = start + max(access["size"], 1)
    own: search.Known = {}
    for event in meanwhile:
        kind = event["event"]
        if kind == "access":
            if event["seq"] < access["seq"]:  # overlapped accesses can end in one cycle
                own.clear()
        elif kind in (*_MISSES, *_FAULTS, *_BEFORE_A_FAULT):
            is_in_reach = kind == "page.split" or concerns(event, start, end, page_size)
            if "cause" in access and is_in_reach:
                own[event["seq"]] = event
        elif kind in CACHE_EVENTS or event.get("cause") in own:
            own[event["seq"]] = event
    return list(own.values())


def _access(access: Record, own: list[Record], known: search.Known, geometry: Geometry) -> Record:
    causes = search.chain(access, known, 1 + _CAUSES_BACK)
    for event in own:
        causes += [event, *search.chain(event, known, _CAUSES_BACK)]
    told = {
        "seq": access["seq"],
        "cycles": access["cycles"],
        "parts": access["parts"],
        "causes": list({event["seq"]: event for event in causes}.values()),
        "event": access,
        "own_events": [event["seq"] for event in own],
        "fields": geometry.fields(int(access["address"], 16)),
        "pages": geometry.translations(access, own),
    }
    if "served_by" in access:
        told |= {key: access[key] for key in ("served_by", "latency")}
        told["caches"] = cache_lookups(access, own)
    return told
