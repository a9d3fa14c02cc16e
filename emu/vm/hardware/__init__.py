"""What a core does with an access: TLBs, the walker, the port to memory, caches and timing."""
