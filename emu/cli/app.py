"""Find the command, and run it. This is the one place where exceptions become exit codes."""

import gc
import importlib
import os
import sys
import traceback

import click

import emu
from emu.base.errors import InputError, Place, unknown
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.cli.signals import exit_code
from emu.cli.terminal import printable

BAD_INPUT = 2
BUG = 70

_COMMANDS = "emu.cli.commands"


class _Commands(click.Group):
    """One for each module in `commands`. Only those that are asked for are imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return modules_in(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (names := self.list_commands(ctx)):
            advice = "`emu --help` lists them"
            raise InputError(Place("emu"), unknown("command", cmd_name, names, advice))
        return _command(cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        """click would swallow Ctrl-C, and with it the note of what was left unfinished."""
        try:
            super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            _fail(exit_code(interrupt), "interrupted", interrupt)
        finally:
            sys.stdout.flush()  # so that a full disk is reported like any other error


def _show_version(context: click.Context, option: object, wanted: bool) -> None:
    if wanted:
        print(f"emu {emu.__version__} ({'compiled' if is_compiled() else 'uncompiled'})")
        context.exit()


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.option(
    "--version",
    is_flag=True,
    callback=_show_version,
    expose_value=False,
    help="Show the version and build.",
)
def _emu() -> None:
    """See what a program does to caches, TLBs, pages and heaps, and why each cycle was spent.

    Start with `emu run tour`. For a command's options, try `emu run --help`.
    """


def commands() -> dict[str, click.Command]:
    """Every command, by name."""
    return {name: _command(name) for name in modules_in(_COMMANDS)}


def _command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"{_COMMANDS}.{name}").command
    return command


def invoke(arguments: list[str]) -> None:
    """Always ends by raising SystemExit."""
    try:
        _emu.main(arguments, prog_name="emu")
    except InputError as error:
        _fail(BAD_INPUT, str(error), error)
    except OSError as error:
        where = os.fspath(error.filename or "emu")
        _fail(BAD_INPUT, f"{where}: {error.strerror or error}", error)
    except MemoryError as error:
        error.__traceback__ = error.__cause__ = None  # these hold what filled it
        gc.collect()
        _fail(BAD_INPUT, "emu: this computer has too little memory for the job", error)
    except Exception:
        traceback.print_exc()
        _fail(BUG, "This is a bug in emu or in a plug-in. Please report it with its input.")


def _fail(code: int, message: str, error: BaseException | None = None) -> None:
    """A message may go on in indented lines. Any other line break in it is shown as text."""
    lines = "; ".join([message, *getattr(error, "__notes__", ())]).split("\n  ")
    print(*map(printable, lines), sep="\n  ", file=sys.stderr)
    sys.exit(code)
