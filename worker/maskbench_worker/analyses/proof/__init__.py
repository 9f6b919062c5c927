"""Proves the masking of an image, or finds the probes that break it."""
