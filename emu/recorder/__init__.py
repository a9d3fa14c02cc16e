"""Records real programs, with a valgrind tool that is built from `tool/` on first use."""
