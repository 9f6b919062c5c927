"""The workload of every KEM, and its known answers."""
