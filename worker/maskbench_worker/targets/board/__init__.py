"""Runs firmware on a real chip, through pyOCD."""
