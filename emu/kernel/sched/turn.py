"""The SimPy event that lets a thread run."""

from simpy import Event


class Turn(Event):
    """Like a timeout, it has succeeded from the start; but it is scheduled later, by hand."""

    _ok = True
    _value = None
