"""Figures and tables for papers, from stored results or from what the dashboard shows."""
