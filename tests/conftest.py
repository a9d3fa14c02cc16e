import io
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from emu.base.host import is_compiled

pytest.register_assert_rewrite("support")

settings.register_profile(
    "emu", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("emu")


def pytest_addoption(parser):
    parser.addoption("--build", choices=["compiled", "uncompiled"], help="insist on this build")


def pytest_configure(config):
    # A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    wanted = config.getoption("--build")
    if wanted and (wanted == "compiled") != is_compiled():
        raise pytest.UsageError(f"the emu that was imported is not {wanted}")


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsysbinary):
    """Run the command line in this process. Gives the exit code, standard output and error."""
    from emu.cli.main import main

    def invoke(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return subprocess.CompletedProcess(
            [sys.executable, *arguments], stopped.value.code or 0, out.decode(), err.decode()
        )

    return invoke


@pytest.fixture
def stdin(monkeypatch):
    return lambda data: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
