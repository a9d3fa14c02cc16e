from emu.gc.sweeper import Sweeper
from emu.gc.tracer import Tracer
from emu.gc.tracing import TracingCollector


class Simple(TracingCollector):
    def __init__(self, process, name, ground, **options):
        super().__init__(process, name, ground, **options)
        self.tracer = Tracer(self, self.crew, options)
        self.sweeper = Sweeper(self, self.crew, ground.config.max, 4)

    def place(self, task, obj):
        return self.sweeper.place(task.backlog, obj)

    def trace(self, full):
        self.begin_collection("full")
        self.tracer.shade_roots(self.roots.all())
        yield from self.tracer.drain()
        self.audit(self.sweeper.objects)  # the independent check
        self.sweeper.begin()
        yield from self.sweeper.sweep()
        self.end_collection("full", self.tracer.take_work())
