"""Judgements of an image beside its cost, and where its cycles went."""
