from emu.traces.text import TextReader
from emu.vm.backlog import WRITE


class Stores(TextReader):
    summary = "A hex address on each line. Each is a write of one byte."

    def parse(self, data, i, batch):
        end = self.hex(data, i)  # leaves the number in self.value, as self.decimal does
        self.emit(batch, i, self.value, 1, WRITE)
        return self.end_line(data, end)
