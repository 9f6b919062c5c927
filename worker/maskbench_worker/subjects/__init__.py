"""What a run measures, loaded from each source of code."""
