"""Symbian's user library: traps, the cleanup stack, new and delete, and exit handlers."""
