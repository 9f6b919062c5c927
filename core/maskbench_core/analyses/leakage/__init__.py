"""The leakage test: its options, cost, report and badge."""
