"""Questions about runs: what happened in one, and how several differ."""
