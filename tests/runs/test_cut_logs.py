"""A log that has lost its end, as in a copy that was cut short, is never taken for the whole."""

from pathlib import Path

import pytest

SCENARIO = "processes: {app: {threads: {main: {steps: [print: hello]}}}}"


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: data.index(b"\n") + 1], lambda data: bytes(len(data))],
)
def test_what_is_missing_comes_from_running_again(cli, damage):
    Path("s.yaml").write_text(SCENARIO)
    cli("run", "s.yaml", "-o", "run")
    whole = cli("log", "run").stdout
    log = Path("run/events.jsonl")
    log.write_bytes(damage(log.read_bytes()))
    assert cli("log", "run").stdout == whole
    Path("run/scenario.yaml").write_text(SCENARIO.replace("hello", "bye"))
    assert "using only the stored events" in cli("log", "run").stderr
