"""A Symbian-like kernel. Each thread, the kernel's own included, is a SimPy process."""
