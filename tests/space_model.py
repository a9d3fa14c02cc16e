"""Random programs of mmap, fork, reads and writes, and a plain model of what they must give.

The processes take turns by semaphores, so that the model knows the order of their steps.
"""

from dataclasses import dataclass, field, replace

PAGE = 256
FIRST, END = 16, 40  # the pages that programs use. The heap starts at the first
FILE_PAGES, FILL = 8, 7
MOST_PROCESSES = 6
NOT_FOUND, NO_MEMORY, ARGUMENT = -1, -4, -6


class Page(dict):
    """Bytes by offset."""

    __hash__, __eq__ = object.__hash__, object.__eq__

    def __init__(self, blank=0, held=()):
        super().__init__(held)
        self.blank, self.written = blank, False


@dataclass
class Mapping:
    """One page of a process."""

    protection: str
    shared: bool = False
    backing: Page | None = None  # of a file, or of shared memory
    memory: tuple = ()  # all the pages of that shared memory, which last while any is mapped
    own: Page | None = None  # a private page, once it has been touched

    def page(self):
        return self.backing if self.own is None else self.own


@dataclass
class Process:
    name: str
    turn: str  # its semaphore
    parent: "Process | None" = None
    pages: dict = field(default_factory=dict)
    program_break: int = FIRST * PAGE
    steps: list = field(default_factory=list)
    n_children: int = 0


class Model:
    def __init__(self, rng, n_steps):
        self.rng = rng
        self.file = [Page(FILL) for _ in range(FILE_PAGES)]
        self.root = self.running = Process("app", "turn0")
        self.alive, self.n_made = [self.root], 1
        self.output = []
        self.sharing = []  # for each line of output: the written page at each (process, number)
        self.panicked = []
        self.n_copies = self.peak_written = 0
        for number in range(
            END + 1, END + rng.choice([0, 40]), 2
        ):  # many regions take another path
            self.mmap(number, number + 1)
        self.mmap(FIRST + 4, END)
        actions = [self.write] * 8 + [self.read] * 6 + [self.map_some] * 3 + [self.switch] * 3
        actions += [self.munmap, self.mprotect, self.madvise, self.sbrk, self.fork, self.end]
        for _ in range(n_steps):
            rng.choice(actions)()
        while len(self.alive) > 1:
            self.hand_to(self.alive[-1])
            self.end()

    def scenario(self):
        return {
            "semaphores": {f"turn{i}": 0 for i in range(self.n_made)},
            "files": {"data": {"size": FILE_PAGES * PAGE, "fill": FILL}},
            "processes": {
                "app": {"layout": "mapped", "threads": {"main": {"steps": self.root.steps}}}
            },
        }

    def step(self, name, arguments, result, into="status"):
        self.running.steps += [{name: {**arguments, into: "x"}}, {"print": "{x}"}]
        self.output.append(str(result))
        every = {(p.name, n): m for p in self.alive for n, m in p.pages.items()}
        pages = {key: m.page() for key, m in every.items() if m.page() is not None}
        self.sharing.append({key: page for key, page in pages.items() if page.written})
        held = {*pages.values(), *(page for m in every.values() for page in m.memory)}
        n_written = sum(page.written for page in held - set(self.file))
        self.peak_written = max(self.peak_written, n_written)

    def some_range(self):
        first = self.rng.randrange(FIRST, END)
        return first, min(first + self.rng.choice([1, 1, 2, 3, 4, 8]), END)

    def on_range(self, name, needs, change, **more):
        """`needs` is all or any, of the pages that must be mapped."""
        (first, end), pages = self.some_range(), self.running.pages
        skew = self.rng.choice([0] * 9 + [4])
        code = (
            ARGUMENT if skew else 0 if needs(n in pages for n in range(first, end)) else NOT_FOUND
        )
        for number in range(first, end):
            if code == 0 and number in pages:
                change(pages, number)
        size = (end - first) * PAGE - self.rng.choice([0, 100])
        self.step(name, {"at": first * PAGE + skew, "size": size, **more}, code)

    def mmap(self, first, end, protection="rw", shared=False, index=None):
        arguments = {"at": first * PAGE, "size": (end - first) * PAGE, "protection": protection}
        backing, memory = [None] * (end - first), ()
        if index is not None:
            arguments |= {"file": "data", "offset": index * PAGE}
            backing = self.file[index : index + end - first]
        elif shared:
            backing = memory = tuple(Page() for _ in backing)
        fits = len(backing) == end - first
        for number, page in enumerate(backing if fits else (), first):
            self.running.pages[number] = Mapping(protection, shared, page, memory)
        self.step("mmap", arguments | {"shared": shared}, 0 if fits else ARGUMENT)

    def map_some(self):
        choice = self.rng.choice
        index = choice([None, self.rng.randrange(FILE_PAGES // 2)])
        self.mmap(*self.some_range(), choice(["rw"] * 5 + ["r"]), choice([True, False]), index)

    def munmap(self):
        self.on_range("munmap", any, dict.pop)

    def mprotect(self):
        protection = self.rng.choice(["rw", "rw", "r", "none"])

        def change(pages, number):
            pages[number].protection = protection

        self.on_range("mprotect", all, change, protection=protection)

    def madvise(self):
        advice = self.rng.choice(["dontneed", "dontneed", "huge", "no_huge"])

        def change(pages, number):
            if advice == "dontneed":
                pages[number].own = None

        self.on_range("madvise", all, change, advice=advice)

    def sbrk(self):
        process, by = self.running, self.rng.choice([100, 300, 600, -200, -500])
        old, new = (-(-(process.program_break + n) // PAGE) for n in (0, by))
        code = ARGUMENT if process.program_break + by < FIRST * PAGE else 0
        code = code or NO_MEMORY * any(number in process.pages for number in range(old, new))
        if code == 0:
            process.program_break += by
            process.pages |= {number: Mapping("rw") for number in range(old, new)}
            for number in range(new, old):
                process.pages.pop(number, None)
        self.step("sbrk", {"by": by}, code)

    def allowed(self, address, right):
        found = [self.running.pages.get(at // PAGE) for at in (address, address + 3)]
        return all(each is not None and right in each.protection for each in found)

    def addresses(self):
        """Of words. Some lie across two pages."""
        return [n * PAGE + offset for n in range(FIRST, END) for offset in (0, PAGE - 2)]

    def some_address(self, right):
        return self.rng.choice([at for at in self.addresses() if self.allowed(at, right)] or [None])

    def read(self):
        if (address := self.some_address("r")) is None:
            return
        held = []
        for at in range(address, address + 4):
            mapping = self.running.pages[at // PAGE]
            if mapping.page() is None:
                mapping.own = Page()
            held.append(mapping.page().get(at % PAGE, mapping.page().blank))
        self.step("read", {"at": address}, int.from_bytes(held, "little"), "as")

    def write(self):
        if (address := self.some_address("w")) is None:
            return
        value = self.rng.randbytes(4)
        for at, byte in enumerate(value, address):
            page = self.page_to_write(at // PAGE)
            page[at % PAGE], page.written = byte, True
        number = int.from_bytes(value, "little")
        self.running.steps.append({"write": {"at": address, "value": number}})
        self.step("read", {"at": address}, number, "as")

    def page_to_write(self, number):
        mapping = self.running.pages[number]
        page = mapping.page()
        owners = [p for p in self.alive if number in p.pages and p.pages[number].own is page]
        if page is None:
            mapping.own = Page()
        elif not mapping.shared and (page is mapping.backing or len(owners) > 1):
            mapping.own = Page(page.blank, page)
            self.n_copies += 1
        return mapping.page()

    def fork(self):
        if len(self.alive) == MOST_PROCESSES:
            return
        parent = self.running
        parent.n_children += 1
        child = Process(f"{parent.name}.{parent.n_children}", f"turn{self.n_made}", parent)
        child.pages = {number: replace(each) for number, each in parent.pages.items()}
        child.program_break, child.steps = parent.program_break, [{"wait": child.turn}]
        self.n_made += 1
        self.alive.append(child)
        branch = {"cond": f"not of_{child.turn}", "then": child.steps}
        parent.steps += [{"fork": {"as": f"of_{child.turn}"}}, {"if": branch}]

    def switch(self):
        self.hand_to(self.rng.choice(self.alive))

    def hand_to(self, process):
        if process is not self.running:
            self.running.steps += [{"signal": process.turn}, {"wait": self.running.turn}]
            self.running = process

    def end(self):
        """A child with none of its own exits, or makes an access that is not allowed."""
        child, right = self.running, self.rng.choice("rw")
        if child.parent is None or any(each.parent is child for each in self.alive):
            return
        last = {"exit": 0}
        if self.rng.random() < 0.5:
            starts = [at for at in self.addresses()[::2] if not self.allowed(at, right)]
            last = {"read" if right == "r" else "write": self.rng.choice([*starts, 0])}
            self.panicked.append(f"{child.name}/main")
        child.steps += [{"signal": child.parent.turn}, last]
        child.parent.steps.append({"join": f"of_{child.turn}"})
        self.alive.remove(child)
        self.running = child.parent
