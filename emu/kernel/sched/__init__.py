"""Threads, cores and time: the only part of the kernel that uses SimPy."""
