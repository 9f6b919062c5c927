"""Configs, the runs that they expand to, and the ways back from runs to configs."""
