"""Turns the spec of a run into its result: build, execute, check."""
