"""Memory models, one to a file."""
