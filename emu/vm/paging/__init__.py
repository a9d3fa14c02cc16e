"""What the kernel does about pages: faults, replacement, swap, mmap and fork."""
