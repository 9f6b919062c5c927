"""The store, the run queue and the REST API."""
