"""Speed: the commonest accesses of a long batch, made with the vectors in locals.

Nothing needs these: the `Translator` can make every access, and does while accesses are logged.
They take only what they know to be plain, so a new feature need not edit them. This is the one
place that reads the vectors of others. Tests check that a run is the same either way.
"""
