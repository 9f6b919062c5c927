"""The records of proofs."""
