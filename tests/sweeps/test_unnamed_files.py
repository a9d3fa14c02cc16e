from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("content", "advice"), [("16916 62493", "--format"), ("proceses: {}", "mean 'processes'")]
)
def test_a_file_with_no_suffix_gets_the_error_of_its_kind(cli, content, advice):
    Path("input").write_text(content)
    done = cli("sweep", "input", "--vary", "mmu.tlb.entries=4,8")
    assert done.returncode == 2
    assert advice in done.stderr
