"""Collectors, one to a file."""
