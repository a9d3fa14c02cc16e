from emu.vm.tlb_policy import TlbPolicy


class Newest(TlbPolicy):
    summary = "Replaces the entry that was filled or hit last."

    def __init__(self, n_sets, n_ways, rng):
        super().__init__(n_sets, n_ways, rng)
        self.latest = [0] * n_sets

    def filled(self, set_index, slot):
        self.latest[set_index] = slot

    hit = filled

    def victim(self, set_index):
        return self.latest[set_index]
