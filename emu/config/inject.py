"""The `inject` section: failures made on purpose."""

from emu.base.scalars import Integer, OrWord
from emu.base.section import Section, key


class Inject(Section):
    fail_allocation: int | None = key(
        OrWord("none", Integer(1)),
        "none",
        "Fail the run's k-th user allocation, as `emu oom` does for each k.",
    )
