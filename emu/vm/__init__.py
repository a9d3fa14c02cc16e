"""Virtual memory: address spaces, page tables, TLBs, frames, the pager and the access loop."""
