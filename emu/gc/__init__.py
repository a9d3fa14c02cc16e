"""Objects, and the collectors that reclaim them: spaces, tracing, barriers and threads."""
