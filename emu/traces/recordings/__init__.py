"""Reads the files that `emu record` writes. docs/recording-format.md describes them."""
