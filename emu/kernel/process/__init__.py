"""User processes and threads, from their creation to their reaping."""
