"""What the server and its workers both need of their machine, and core must not do."""
