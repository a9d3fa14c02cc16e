# compiled
"""Work out how each leaked cell was lost, from which of them hold which."""

from collections import Counter
from typing import NamedTuple

from emu.heap.origin import Origin


class Loss(NamedTuple):
    how: str  # dropped, cycle, thread_end, still_held, with_holder or unknown
    line: int = 0
    holder: Origin | None = None  # for with_holder


def losses(leaked: list[Origin]) -> dict[Origin, Loss]:
    """A cell is lost at the last drop of a reference to it, or to any cell that leads to it.

    So the cells are taken latest drop first, and each claims whatever it reaches that is unclaimed.
    """
    links = {origin: origin.holdings() for origin in leaked if len(origin.fields) > 0}
    n_inner = dict(Counter([held for holdings in links.values() for held in holdings]))

    def lateness(origin: Origin) -> tuple[bool, int, bool]:
        return origin.n_refs > n_inner.get(origin, 0), origin.lost_step, origin not in n_inner

    found: dict[Origin, Loss] = {}
    if n_inner:
        leaked = sorted(leaked, key=lateness, reverse=True)
    for start in leaked:
        if start in found:
            continue
        loss = _own_loss(start, start.n_refs > n_inner.get(start, 0))
        found[start] = loss
        holders = [start]
        while holders:
            holder = holders.pop()
            for held in links.get(holder, []):
                if held not in found:
                    found[held] = Loss("with_holder", loss.line, holder)
                    holders.append(held)
                elif held is start and loss.how == "dropped":
                    found[start] = Loss("cycle", loss.line)
    return found


def _own_loss(origin: Origin, held_from_outside: bool) -> Loss:
    if held_from_outside:
        return Loss("still_held")
    if not origin.lost_at:
        return Loss("unknown")
    return Loss("thread_end" if origin.lost_with_thread else "dropped", origin.lost_at)
