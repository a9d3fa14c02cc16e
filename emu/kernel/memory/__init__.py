"""Chunks, the heaps that live in them, and the addresses that they take."""
