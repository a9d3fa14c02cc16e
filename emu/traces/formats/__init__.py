"""Trace formats, one to a file."""
