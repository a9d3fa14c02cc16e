from pathlib import Path

import pytest

from emu.base.host import is_compiled


@pytest.mark.skipif(not is_compiled(), reason="only a compiled class refuses subclasses")
def test_a_subclass_of_a_built_in_plugin_is_told_what_to_do(cli):
    Path("mine.py").write_text("from emu.vm.policies.lru import Lru\nclass Mine(Lru): pass")
    done = cli("run", "tour", "--plugin", "mine.py", "-s", "paging.policy=mine")
    assert done.returncode == 2
    assert "mine.py:1:1: Mine: subclass the family's base class" in done.stderr
