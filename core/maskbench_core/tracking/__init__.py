"""Comparing commits: git as data, budgets, verdicts and findings. It knows no database or worker."""
