"""Page replacement policies, one to a file."""
