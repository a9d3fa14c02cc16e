"""Page tables, their entries, and the reverse map from a page to its entries."""
