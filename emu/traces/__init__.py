"""Streams of accesses: trace files, and generated patterns."""
