"""Taking runs from a queue: the local pool, and the worker of a remote server."""
