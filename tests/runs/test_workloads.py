"""What a name on the command line is taken for."""

from pathlib import Path

from emu.runs.request import any_workload


def test_a_file_with_no_suffix_is_told_by_its_content():
    Path("trace").write_text("1, 2, 3\n")
    Path("lab").write_text("processes: {app: {threads: {main: {}}}}\n")
    assert any_workload("trace").label == "replay of trace"
    assert any_workload("lab").data == Path("lab").read_bytes()


def test_a_bad_option_is_not_placed_in_a_scenario_that_nobody_wrote(cli):
    Path("trace").write_text("1, 2, 3\n")
    assert cli("replay", "trace", "--only", "x").stderr.startswith("--only: unknown value 'x'")
