"""Users' input: text, values, limits, flags and the names of their files."""
