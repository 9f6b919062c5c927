"""Finds the highest order, and the bindings, at which a KEM keeps to its budgets."""
