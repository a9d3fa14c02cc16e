# compiled
"""The keys used last: a fully associative cache with LRU replacement, and nothing stored."""

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.base.ring_lists import RingLists


@final
class LruSet:
    def __init__(self, capacity: i64) -> None:
        self.capacity = capacity
        self.keys = vec[i64]()  # by slot
        self.slots = IntMap()
        self.order = RingLists()

    def renew(self, key: i64) -> bool:  # inline
        """Make the key the newest, if it is held."""
        slot = self.slots.get(key)
        if slot != ABSENT:
            self.order.refresh(0, slot)
        return slot != ABSENT

    def add(self, key: i64) -> None:
        """Take in a key that is not held. If there is no room, the oldest goes."""
        slot: i64 = len(self.keys)
        if slot < self.capacity:
            self.keys = append(self.keys, key)
            self.order.add(0, slot)
        else:
            slot = self.order.hands[0]
            self.order.pass_over(0, slot)
            self.slots.remove(self.keys[slot])
            self.keys[slot] = key
        self.slots.put(key, slot)
