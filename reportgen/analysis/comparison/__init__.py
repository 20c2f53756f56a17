"""Which of several models scores best, and whether the data can tell."""
