"""The rules of docs/caches.md, written as plainly as possible, to check emu's counts against."""

from collections import Counter


class PlainCache:
    def __init__(self, name, config, below, counts):
        self.name, self.below, self.counts = name, below, counts
        self.line, self.ways = config["line"], config["ways"]
        self.is_lru = config["policy"] == "lru"
        self.writes_back = config.get("write", "back") == "back"
        # Each set has a dirty bit for each line, the oldest first.
        self.sets = [{} for _ in range(config["size"] // self.line // self.ways)]

    def count(self, what):
        self.counts[f"{self.name}.{what}"] += 1

    def find(self, address):
        line = address // self.line
        return line, self.sets[line % len(self.sets)]

    def access(self, address, writing):
        line, held = self.find(address)
        self.count("lookups")
        self.count("hits" if line in held else "misses")
        if line in held and self.is_lru:
            held[line] = held.pop(line)
        if writing and not self.writes_back:
            self.below.access(address, True)
            return
        if line not in held:
            self.below.access(address, False)
            self.insert(address)
        held[line] |= writing

    def insert(self, address):
        line, held = self.find(address)
        if len(held) == self.ways:
            oldest = next(iter(held))
            self.count("evictions")
            if held.pop(oldest):
                self.count("writebacks")
                self.below.accept(oldest * self.line)
        held[line] = False

    def accept(self, address):
        line, held = self.find(address)
        if not self.writes_back:
            self.below.accept(address)
            return
        if line not in held:
            self.insert(address)
        held[line] = True

    def snoop(self, address, writing, shared):
        line, held = self.find(address)
        if held.get(line):
            held[line] = False
            self.count("writebacks")
            shared.accept(address)
        if writing and line in held:
            del held[line]
            self.count("invalidations")


class PlainMemory:
    def access(self, address, writing):
        pass

    def accept(self, address):
        pass


class PlainMachine:
    """Only `l3` is shared."""

    def __init__(self, levels, n_cores=1):
        self.counts = Counter()
        self.shared = PlainMemory()
        if "l3" in levels:
            self.shared = PlainCache("l3", levels["l3"], self.shared, self.counts)
        self.cores = [self._own_caches(levels) for _ in range(n_cores)]

    def _own_caches(self, levels):
        below, caches = self.shared, {}
        if "l2" in levels:
            below = caches["l2"] = PlainCache("l2", levels["l2"], below, self.counts)
        for name in ("l1d", "l1i"):
            if name in levels:
                caches[name] = PlainCache(name, levels[name], below, self.counts)
        return dict(reversed(caches.items()))

    def access(self, kind, address, size, core=0):
        own = self.cores[core]
        first = own["l1i"] if kind == "fetch" and "l1i" in own else own["l1d"]
        others = [cache for each in self.cores if each is not own for cache in each.values()]
        for line in range(address // first.line, (address + size - 1) // first.line + 1):
            at, held = max(line * first.line, address), first.find(line * first.line)[1]
            if kind != "fetch" and not (held.get(line) if kind == "write" else line in held):
                for other in others:
                    other.snoop(at, kind == "write", self.shared)
            first.access(at, kind == "write")
