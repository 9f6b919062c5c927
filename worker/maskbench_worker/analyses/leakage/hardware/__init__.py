"""The leakage test of a circuit."""
