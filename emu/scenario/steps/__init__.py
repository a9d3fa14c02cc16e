"""The steps, one group to a file. Each `Step` subclass with a `syntax` is found by itself."""
