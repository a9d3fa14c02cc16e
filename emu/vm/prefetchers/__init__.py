"""Prefetchers for caches and TLBs, one to a file."""
