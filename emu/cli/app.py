"""Find the command, and run it. This is the one place where exceptions become exit codes."""

import gc
import importlib
import os
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Annotated

import typer

import emu
from emu.base.errors import InputError
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.cli.signals import exit_code
from emu.cli.terminal import printable

BAD_INPUT = 2
BUG = 70

_COMMANDS = "emu.cli.commands"


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"emu {emu.__version__} ({'compiled' if is_compiled() else 'uncompiled'})")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and build.")
    ] = False,
) -> None:
    """See what a program does to caches, TLBs, pages and heaps, and why each cycle was spent.

    Start with `emu run tour`. For a command's options, try `emu run --help`.
    """


def build_app(arguments: list[str]) -> typer.Typer:
    """Only the command that is asked for is imported."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    names = modules_in(_COMMANDS)
    for name in arguments[:1] if arguments and arguments[0] in names else names:
        app.command(name)(_interruptible(importlib.import_module(f"{_COMMANDS}.{name}").command))
    return app


def invoke(arguments: list[str]) -> None:
    """Always ends by raising SystemExit."""
    try:
        build_app(arguments)(arguments, prog_name="emu")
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


def _interruptible(command: Callable[..., None]) -> Callable[..., None]:
    """typer would swallow Ctrl-C, and with it the note of what was left unfinished."""

    @wraps(command)
    def run(**arguments: object) -> None:
        try:
            command(**arguments)
        except KeyboardInterrupt as interrupt:
            _fail(exit_code(interrupt), "interrupted", interrupt)
        finally:
            sys.stdout.flush()  # so that a full disk is reported like any other error

    return run


def _fail(code: int, message: str, error: BaseException | None = None) -> None:
    """A message may go on in indented lines. Any other line break in it is shown as text."""
    lines = "; ".join([message, *getattr(error, "__notes__", ())]).split("\n  ")
    print(*map(printable, lines), sep="\n  ", file=sys.stderr)
    sys.exit(code)
