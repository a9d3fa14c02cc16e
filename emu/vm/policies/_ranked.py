# compiled
"""The base of policies that evict the frame of lowest rank."""

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from emu.vm.policy import Policy, Residents


class RankedPolicy(Policy):
    """A binary heap of frames, by `ranks` and then by `ties`."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.acts = False
        self.heap = vec[i64]()
        # By frame.
        self.positions = vec[i64]()
        self.ranks = vec[i64]()
        self.ties = vec[i64]()

    def add(self, frame: i64, rank: i64, tie: i64) -> None:
        while frame >= len(self.ranks):
            self.positions = append(self.positions, 0)
            self.ranks = append(self.ranks, 0)
            self.ties = append(self.ties, 0)
        self.positions[frame] = len(self.heap)
        self.acts = False
        self.heap = append(self.heap, frame)
        self.ties[frame] = tie
        self.rank(frame, rank)

    def rank(self, frame: i64, rank: i64) -> None:
        self.ranks[frame] = rank
        i = self.positions[frame]
        while i > 0 and self._lower(frame, self.heap[(i - 1) >> 1]):
            self._place(self.heap[(i - 1) >> 1], i)
            i = (i - 1) >> 1
        self._sink(frame, i)

    def reorder(self) -> None:
        """Call this after writing to `ranks` directly."""
        for i in range(len(self.heap) // 2 - 1, -1, -1):
            self._sink(self.heap[i], i)

    def remove(self, frame: i64) -> None:
        self.heap, last = pop(self.heap)
        if last != frame:
            self._place(last, self.positions[frame])
            self.rank(last, self.ranks[last])

    def victim(self) -> i64:
        return self.heap[0]

    def describe_order(self) -> list[int]:
        ranked = [(self.true_rank(frame), self.ties[frame], frame) for frame in self.heap]
        return [frame for _, _, frame in sorted(ranked)]

    def true_rank(self, frame: i64) -> i64:
        """For a policy that brings a rank up to date only when it must."""
        return self.ranks[frame]

    def _sink(self, frame: i64, i: i64) -> None:
        while (child := 2 * i + 1) < len(self.heap):
            if child + 1 < len(self.heap) and self._lower(self.heap[child + 1], self.heap[child]):
                child += 1
            if not self._lower(self.heap[child], frame):
                break
            self._place(self.heap[child], i)
            i = child
        self._place(frame, i)

    def _lower(self, a: i64, b: i64) -> bool:
        if self.ranks[a] == self.ranks[b]:
            return self.ties[a] < self.ties[b]
        return self.ranks[a] < self.ranks[b]

    def _place(self, frame: i64, i: i64) -> None:
        self.heap[i] = frame
        self.positions[frame] = i
