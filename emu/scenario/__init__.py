"""Scenario files: their schema, their steps, and what they expect."""
