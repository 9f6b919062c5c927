"""A metric, a target and an analysis from outside maskbench. `MASKBENCH_EXTENSIONS=toy` adds them."""
