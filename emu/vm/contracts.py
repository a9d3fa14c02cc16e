"""What a right answer is, from a user's replacement policy, TLB policy or prefetcher."""

from collections.abc import Iterable
from typing import Any

from emu.base.contract import Contract, WrongAnswer, ignored


class PolicyContract(Contract):
    super_init = set_by_init = "residents"
    insert = touch = remove = replace = tick = ignored

    def __init__(self, plugin: Any, *arguments: object) -> None:
        super().__init__(plugin, *arguments)
        plugin.acts = True  # whatever a built-in policy that it extends has said

    def victim(self, frame: object) -> int:
        holds = self.plugin.residents.holds
        if not (isinstance(frame, int) and 0 <= frame < 1 << 60 and holds(frame)):
            advice = "return a frame that was inserted, and not since removed"
            raise WrongAnswer(f"gave {frame!r}; {advice}")
        return frame

    def reason(self, reason: object, frame: int) -> str:
        return str(reason)

    def describe_order(self, frames: object) -> list[int]:
        if not isinstance(frames, Iterable):
            raise WrongAnswer(f"gave {frames!r:.60}; return a list of frames")
        return [self.victim(frame) for frame in frames]

    def describe_hands(self, hands: object) -> dict[str, int]:
        return {name: self.victim(frame) for name, frame in _named(hands).items()}

    def describe_frame(self, counters: object, frame: int) -> dict[str, int | str]:
        return {name: n if type(n) is int else str(n) for name, n in _named(counters).items()}


def _named(answer: object) -> dict[str, object]:
    if not isinstance(answer, dict):
        raise WrongAnswer(f"gave {answer!r:.60}; return a dict")
    return {str(name): value for name, value in answer.items()}


class TlbPolicyContract(Contract):
    super_init, set_by_init = "n_sets, n_ways, rng", "rng"
    filled = hit = ignored

    def victim(self, slot: object, set_index: int) -> int:
        first = set_index * self.plugin.n_ways
        last = first + self.plugin.n_ways - 1
        if not (isinstance(slot, int) and first <= slot <= last):
            advice = f"return a slot of set {set_index}, from {first} to {last}"
            raise WrongAnswer(f"gave {slot!r}; {advice}")
        return slot


class PrefetcherContract(Contract):
    super_init = set_by_init = "block"
    observe = ignored
