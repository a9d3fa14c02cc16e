"""The `inject` section: failures made on purpose."""

from emu.base.scalars import Integer, OrWord
from emu.base.section import Section, key


class Inject(Section):
    fail_allocation: int | None = key(
        OrWord("none", Integer(1)),
        "none",
        "With a number k, the program's k-th allocation fails. `emu oom` tries each k in turn.",
    )
