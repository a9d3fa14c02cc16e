"""Heaps: the allocators that place cells, and the accounting that they all share."""
