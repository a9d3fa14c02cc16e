"""The commands, one to a file. Each is a function named `command`."""
