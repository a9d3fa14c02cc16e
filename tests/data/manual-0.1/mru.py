from emu.vm.policy import Policy


class Mru(Policy):
    summary = "Evicts the page used last."

    def __init__(self, residents):
        super().__init__(residents)
        self.order = {}

    def insert(self, frame):  # a fault has filled the frame
        self.order[frame] = None

    def touch(self, frame):  # any later access to it
        self.order[frame] = self.order.pop(frame)

    def remove(self, frame):  # its page was evicted or freed
        del self.order[frame]

    def victim(self):
        return next(reversed(self.order))
