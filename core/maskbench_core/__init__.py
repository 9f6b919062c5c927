"""Specs, results, the catalogue and sweep expansion: what every other part agrees on."""
