"""The Python process that emu runs in."""


def poll() -> None:
    """Compiled code never looks for signals, and any call to interpreted code does: so Ctrl-C."""


def is_compiled() -> bool:
    from emu.base import clock

    return not clock.__file__.endswith(".py")
