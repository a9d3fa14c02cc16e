"""The interpreter that runs a scenario's steps in a user thread."""
