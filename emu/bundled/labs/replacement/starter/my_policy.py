from collections import deque

from emu.vm.policy import Policy


class MyPolicy(Policy):
    def __init__(self, residents):
        super().__init__(residents)
        self.ring = deque()  # of frames, with the hand at ring[0]

    def insert(self, frame):
        """A fault has put a page in this frame."""
        self.ring.append(frame)

    def remove(self, frame):
        """The page has left this frame."""
        self.ring.remove(frame)

    def victim(self):
        """Name the frame whose page is to be evicted."""
        return self.ring[0]
