"""TLB replacement policies, one to a file."""
