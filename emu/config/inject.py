"""The `inject` section: failures made on purpose."""

from typing import Annotated

from emu.base.scalars import Integer, OrWord
from emu.base.section import Section, key


class Inject(Section):
    fail_allocation: Annotated[int | None, OrWord("none", Integer(1))] = key(
        "none", "Fail the run's k-th user allocation, as `emu oom` does for each k."
    )
