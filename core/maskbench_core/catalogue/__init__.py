"""Families and variants: their manifests, bindings, formulas and circuits, and users' own."""
