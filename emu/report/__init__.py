"""Results for other eyes and tools: HTML pages, Perfetto traces and tables."""
