"""Comparing two measured commits, and the life of the findings that this raises."""
