"""Scheduling policies, one to a file."""
