"""Leakage assessment: simulated traces of the built image, and t-tests on them."""
