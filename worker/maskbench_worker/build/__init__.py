"""Compiles and links firmware, cached by a hash of every input."""
