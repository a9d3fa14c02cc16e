"""Address spaces, their regions, and the memory objects that back those."""
