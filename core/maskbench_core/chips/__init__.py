"""Chips as data, and the boards that carry them."""
