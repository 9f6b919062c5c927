"""The `maskbench` command and the Python client."""
