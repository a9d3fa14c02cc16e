from emu.gc.objects import object_of
from emu.gc.sweeper import Sweeper
from emu.gc.tracing import TracingCollector


def reachable(roots):
    """Give every object that can be reached from the list of roots."""
    marked = set(roots)
    grey = list(roots)  # marked, but with children that may not be
    while grey:
        for child in children(grey.pop()):
            if child not in marked:
                marked.add(child)
                grey.append(child)
    return marked


def children(obj):
    return [child for child in map(object_of, obj.slots) if child is not None]


class MyCollector(TracingCollector):
    def __init__(self, process, name, gc_heap, **options):
        super().__init__(process, name, gc_heap, **options)
        self.sweeper = Sweeper(self, self.crew, gc_heap.config.max, 4)

    def place(self, task, obj):
        return self.sweeper.place(task.backlog, obj)

    def trace(self, full):
        self.begin_collection("full")
        marked = reachable(self.roots.all())
        for obj in marked:
            obj.reached_in = obj.scanned_in = self.number
        self.audit(self.sweeper.objects)  # emu's own check that no live object is about to go
        self.sweeper.begin()
        yield from self.sweeper.sweep()
        self.end_collection("full", [len(marked)])
