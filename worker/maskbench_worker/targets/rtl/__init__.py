"""The rtl target: simulates, exports and synthesises a circuit."""
