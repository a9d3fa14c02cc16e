"""What a reader must know before trusting the cycles of a run that replayed a trace."""

from collections.abc import Mapping

from emu.base.events import Record
from emu.config.schema import Config

_NO_DEPENDENCES = (
    "the trace has no dependences, so every access is assumed to be independent, "
    "and pointer chases come out too fast"
)
_NO_INSTRUCTIONS = "the trace counts no instructions, so each access is assumed to be one"


def caveats(config: Config, traces: list[Record], metrics: Mapping[str, float]) -> Record:
    """Cycles are `nominal` if they only weigh the counts, and so predict no time or energy."""
    of_accesses = [trace for trace in traces if trace["first"]] if config.cpu.window > 1 else []
    assumed = []
    if not all(trace["has_dependences"] for trace in of_accesses):
        assumed.append(_NO_DEPENDENCES)
    if of_accesses and not metrics["instructions"]:
        assumed.append(_NO_INSTRUCTIONS)
    return {"nominal": bool(traces) and config.is_flat, "assumed": assumed}
