"""Allocators, one to a file."""
