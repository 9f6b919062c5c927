"""Exports a case as a standalone C library, and checks what it exported."""
