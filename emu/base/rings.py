# compiled
"""Queues of small integers, in which each operation takes constant time."""

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64


@final
class Rings:
    """Several queues over the items 0, 1, 2, ..., each of which is in at most one.

    A queue is a doubly linked ring through its own head. Node q is the head of queue q, and node
    n_queues + i is item i. A node in no queue is linked to itself.
    """

    def __init__(self, n_queues: i64 = 1) -> None:
        self.n_queues = n_queues
        self.newer = vec[i64](range(n_queues))
        self.older = vec[i64](range(n_queues))

    def push(self, queue: i64, item: i64) -> None:
        """Make `item` the newest of `queue`, taking it from wherever it is."""
        while self.n_queues + item >= len(self.newer):
            self.newer = append(self.newer, len(self.older))
            self.older = append(self.older, len(self.older))
        self.refresh(queue, item)

    def refresh(self, queue: i64, item: i64) -> None:
        """`push`, for an item that has been pushed before."""
        node = self.n_queues + item
        newer = self.newer
        older = self.older
        after = newer[node]
        before = older[node]
        newer[before] = after
        older[after] = before
        newest = older[queue]
        newer[newest] = node
        older[node] = newest
        newer[node] = queue
        older[queue] = node

    def remove(self, item: i64) -> None:
        node = self.n_queues + item
        after = self.newer[node]
        before = self.older[node]
        self.newer[before] = after
        self.older[after] = before
        self.newer[node] = node
        self.older[node] = node

    def oldest(self, queue: i64) -> i64:
        """Negative if the queue is empty."""
        return self.newer[queue] - self.n_queues

    def after(self, item: i64) -> i64:
        """The next newer item; negative after the newest."""
        return self.newer[self.n_queues + item] - self.n_queues
