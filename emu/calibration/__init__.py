"""Measure this computer, and describe it as a config."""
