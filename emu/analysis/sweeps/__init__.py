"""Run a workload over a grid of settings, and make sense of the results."""
