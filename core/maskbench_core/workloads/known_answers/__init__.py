"""What the known-answer files of every kind of scheme have in common."""
