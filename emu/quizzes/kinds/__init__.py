"""One file for each kind of quiz, with one subclass of `Problem`."""
