"""Physical memory: frames, their allocator, and the pages that take turns in them."""
